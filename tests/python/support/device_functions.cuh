// Applies one function of <manymat/device.cuh> to a batch. The test defines Scalar, m, n, k, p, q and
// threads. Each matrix has two operands and three results, which all have room for side x side entries.
#include <manymat/device.cuh>

namespace md = manymat::device;

constexpr int side = m > n ? m : n, room = side * side;

// The test reads these names.
enum Function {
  cholesky,
  cholesky_solve,
  solve_pos,
  solve,
  lower,
  upper,
  unit,
  inv,
  det,
  slogdet,
  eigh,
  eigvalsh,
  qr,
  svd,
  arithmetic
};

template <class Owner>
__device__ int apply(int function, const Scalar* first, const Scalar* second, Scalar* results, Owner owner) {
  const auto put = [&](int number, const auto& x) {
    x.each([&](int row, int column, auto entry) {
      results[number * room + row * side + column] = Scalar(entry);
    });
  };
  const auto finish = [&](const auto& result) { return put(0, result.value), result.status; };
  const auto a = md::load<n>(first, owner);
  const auto b = md::load<n, k>(second, owner);
  const auto rectangle = md::load<m, n>(first, owner);
  switch (function) {
    case cholesky: return finish(md::cholesky(a));
    case cholesky_solve: return finish(md::cholesky_solve(a, b));
    case solve_pos: return finish(md::solve_pos(a, b));
    case solve: return finish(md::solve(a, b));
    case lower:
    case unit: return finish(md::solve_triangular<md::Triangle::lower>(a, b, function == unit));
    case upper: return finish(md::solve_triangular<md::Triangle::upper>(a, b));
    case inv: return finish(md::inv(a));
    case eigvalsh: return finish(md::eigvalsh(a));
    case det: {
      const auto [value, status] = md::det(a);
      return results[0] = value, status;
    }
    case slogdet: {
      const auto [sign, logarithm, status] = md::slogdet(a);
      return results[0] = sign, results[room] = Scalar(logarithm), status;
    }
    case eigh: {
      const auto [w, v, status] = md::eigh(a);
      return put(0, w), put(1, v), status;
    }
    case qr: {
      const auto [unitary, r, status] = md::qr(rectangle);
      return put(0, unitary), put(1, r), status;
    }
    case svd: {
      const auto [u, s, vh, status] = md::svd(rectangle);
      return put(0, u), put(1, s), put(2, vh), status;
    }
    default:
      put(0, rectangle * b);
      put(1, md::adjoint(rectangle));
      put(2, Scalar(2) * md::transpose(a) - a + md::identity<Scalar, n>(owner));
      return 0;
  }
}

// Every thread writes its own status, to show that a team agrees. The batch fills whole blocks.
extern "C" __global__ __launch_bounds__(threads) void apply_to_batch(int function, const Scalar* first,
                                                                     const Scalar* second, Scalar* results,
                                                                     int* statuses) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x, i = thread / (p * q);
  const auto run = [&](auto owner) {
    statuses[thread] = apply(function, first + i * room, second + i * room, results + 3 * i * room, owner);
  };
  if constexpr (p * q == 1) {
    run(md::Thread{});
  } else {
    __shared__ md::Workspace<Scalar, side> workspaces[threads / (p * q)];
    run(md::team<p, q>(workspaces));
  }
}
