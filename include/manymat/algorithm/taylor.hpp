// Taylor polynomials of the exponential in the fewest products, after Bader, Blanes and Casas. From five
// combinations of a few powers of A,
//
//   N = inner + left·right,   T = outer + (factor + N) N.
//
// The coefficients solve the equations that match T to the series, with no constant in N, so that T(0) = I.
#pragma once

#include "manymat/kernel/scalar.hpp"

namespace manymat::kernel {

enum class Combination : unsigned char { left, right, inner, factor, outer };

// Of degree 12 from A, A² and A³, where `right` is `left`; or of degree 18 from these and A⁶.
template <bool Long>
struct Taylor {
  static constexpr int degree = Long ? 18 : 12, powers = Long ? 4 : 3;

  MANYMAT_ANYWHERE static int power(int number) { return number == 4 ? 6 : number; }

  // Of the power of that number, from the identity on.
  MANYMAT_ANYWHERE static double coefficient(Combination of, int number) {
    constexpr double twelve[5][5] = {
        {0, -0.13181061013830184, -0.02027855540589259, -0.006759518468630863},
        {},
        {0, 0.05502797937039148, 0.0935159080849227, 0.006107005365872466},
        {5.679756338582462, 1.1992679142291574, 0.0117929616508098, 0.011088445131413553},
        {1, 0.687454485371634, -0.19884923672630528, -0.04422259906355612}};
    constexpr double eighteen[5][5] = {
        {0, -0.10036558088116532, -0.008029246470493226, -0.0008921384967214695, 0},
        {0, 0, -0.092336462073773, -0.016936493925348135, -1.400867983899763e-05},
        {0, -0.06764045190713819, 0.06759613017704597, 0.029555257042931552, -1.391802575160607e-05},
        {-11.148502971774368, 1.680158138789062, 0.05717798464788655, -0.0069821012248805206,
         3.3497501708607054e-05},
        {1, 0.24591022090110864, 1.3626670832081904, 0.4989210256916943, -0.0006409274300585366}};
    return (Long ? eighteen : twelve)[int(of)][number];
  }

  // log₂ of how far A is beyond the size at which T is the exponential of A + E, with E within A's rounding.
  // `logs` has log₂ of the norms of A and of its powers.
  //
  // E's series starts at A^(degree + 1), and the degree is a multiple of the highest power, so its terms
  // grow as that power's do. For most matrices that is far more slowly than ‖A‖ᵏ.
  template <class Real>
  MANYMAT_INLINE static Real excess(const Real (&logs)[4]) {
    using Lane = LaneOf<Real>;
    static_assert(!Long || sizeof(Lane) == 8, "float32 would lose digits to cancellation at this reach");
    constexpr double reach = Long ? 0.125 : sizeof(Lane) == 4 ? 0.547 : -1.739;
    constexpr int period = power(powers);
    // Bounds on ‖A^(1 + r)‖ / ‖A‖.
    const Real rests[] = {Real(0), logs[1] - logs[0],           logs[2] - logs[0],
                          logs[2], logs[2] + logs[1] - logs[0], logs[3] - logs[0]};
    const Real whole = logs[powers - 1] * Real(Lane(degree) / period);
    Real rate = whole * Real(Lane(1) / degree);
    each<period>(1, period,
                 [&](int r) { rate = maximum((whole + rests[r]) * Real(1 / Lane(degree + r)), rate); });
    return minimum(logs[1] * Real(0.5), rate) - Real(Lane(reach));
  }
};

}  // namespace manymat::kernel
