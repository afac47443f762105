#include "cuda/solver/procedure.hpp"

#include <stdexcept>
#include <string_view>

#include "job/reshape.hpp"

namespace manymat::cuda::solver {
namespace {

using abi::BlasView;
using abi::Diagonal;
using abi::Half;
using kernel::Part;
using kernel::vendor::Scaled;

// A = Uᴴ U. With the identity for sides, only U V = I is solved, and the inverse is V Vᴴ: two substitutions
// would leave triangles that disagree, and mirroring one of them would spoil the residual.
Procedure by_cholesky(Recipe recipe, Substitution lower, Substitution upper) {
  if (recipe.sides == Sides::given) return {recipe, {lower, upper}};
  if (recipe.sides == Sides::none) {
    recipe.result = Result::triangle;
    return {recipe};
  }
  recipe.result = Result::hermitian;
  return {recipe, {upper}};
}

// The square root halves every exponent, so nothing needs scaling.
Procedure from_positive(Sides sides) {
  return by_cholesky({.factorisation = Factorisation::cholesky,
                      .part = Part::lower,
                      .scaled = Scaled::nothing,
                      .sides = sides},
                     {Half::lower}, {Half::lower, BlasView::adjoint});
}

// Scaling the columns of Lᴴ scales A on both sides alike.
Procedure from_cholesky_factor(Sides sides, kernel::Work& work) {
  work.inputs[0] = adjoint(work.inputs[0]);
  return by_cholesky({.part = Part::upper, .sides = sides, .scales_sides = true, .scales_solution = true},
                     {Half::upper, BlasView::adjoint}, {Half::upper});
}

Procedure by_lu(Recipe recipe, bool is_adjoint) {
  recipe.has_interchanges = true;
  recipe.scales_sides = is_adjoint;
  recipe.scales_solution = !is_adjoint;
  const BlasView view = is_adjoint ? BlasView::adjoint : BlasView::plain;
  const Substitution lower{Half::lower, view, Diagonal::unit}, upper{Half::upper, view};
  return {recipe, {is_adjoint ? upper : lower, is_adjoint ? lower : upper}};
}

Procedure from_triangle(bool is_upper, bool is_unit) {
  return {{.part = is_upper ? Part::upper : Part::lower,
           .scaled = is_unit ? Scaled::nothing : Scaled::columns,
           .unit_diagonal = is_unit,
           .sides = Sides::given,
           .scales_solution = true},
          {Substitution{is_upper ? Half::upper : Half::lower, BlasView::plain,
                        is_unit ? Diagonal::unit : Diagonal::stored}}};
}

}  // namespace

Procedure procedure_for(const Job& job, kernel::Work& work) {
  const std::string_view name = job.program->traits.name;
  constexpr Factorisation lu = Factorisation::lu;
  if (name == "cholesky") return from_positive(Sides::none);
  if (name == "solve_pos") return from_positive(Sides::given);
  if (name == "inv_pos") return from_positive(Sides::identity);
  if (name == "cholesky_solve") return from_cholesky_factor(Sides::given, work);
  if (name == "cholesky_inverse") return from_cholesky_factor(Sides::identity, work);
  if (name == "solve_triangular") return from_triangle(job.variant != 0, work.options.flag);
  if (name == "lu_factor") return {{.factorisation = lu, .result = Result::lu, .singular_is_fatal = false}};
  if (name == "det") return {{.factorisation = lu, .result = Result::determinant}};
  if (name == "qr") return {{.factorisation = Factorisation::qr, .result = Result::r}};
  if (name == "lstsq") {
    // Only R for [A B]. Our own kernel goes on from there, and reports.
    work.dims = {work.dims.m, work.dims.n + work.dims.k};
    work.outputs[0] = work.head_start;
    work.status = {};
    return {{.factorisation = Factorisation::qr, .joins_sides = true, .result = Result::r}};
  }
  if (name == "solve") return by_lu({.factorisation = lu, .sides = Sides::given}, false);
  if (name == "lu_solve")
    return by_lu({.scaled = Scaled::upper_triangle, .sides = Sides::given, .sides_input = 2},
                 job.variant != 0);
  if (name != "inv") throw std::logic_error(std::string(name) + " has no vendor routine");
  // Aᴴ Xᴴ = I keeps the residual of X A small.
  work.outputs[0] = adjoint(work.outputs[0]);
  return by_lu({.factorisation = lu, .sides = Sides::identity}, true);
}

}  // namespace manymat::cuda::solver
