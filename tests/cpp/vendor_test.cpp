// The vendor's routes with what only the C++ interface can give them.
#include "cuda/cusolver.hpp"
#include "places.hpp"
#include "tuning/choose.hpp"

namespace manymat::test {
namespace {

constexpr int n = 5;

class Vendor : public Place {
 protected:
  void run_by_vendor(const std::function<void()>& checks) {
    if (GetParam() == "emulator")
      for (const char* variable : {"MANYMAT_LIBCUBLAS", "MANYMAT_LIBCUSOLVER"})
        set(variable, MANYMAT_EMULATOR_LIBRARY);
    run([&] {
      if (cuda::cublas(0) == nullptr || cuda::cusolver(0) == nullptr) FAIL() << "a library is missing";
      tuning::forced_choice() = tuning::Choice{.route = tuning::Route::vendor};
      checks();
    });
  }

  // The same matrices in another order.
  View pointers_to(const View& packed) {
    const Shape& shape = packed.array().shape;
    std::vector<Scalar*> addresses;
    for (const int b : {2, 0, 1}) addresses.push_back(data(packed) + b * shape[1] * shape[2]);
    return View::of_pointers(put(addresses), shape);
  }
};

TEST_P(Vendor, SolvesThroughArraysOfPointers) {
  run_by_vendor([&] {
    const Matrices a = random_factor(n) * adjoint(random_factor(n)), x = random_matrices(n, 2);
    const View result = blank(n, 2);
    solve(context, pointers_to(put(a)), pointers_to(put(a * x)), pointers_to(result));
    EXPECT_CLOSE(get(result), x);
  });
}

TEST_P(Vendor, DecomposesThroughArraysOfPointers) {
  run_by_vendor([&] {
    const Matrices a = random_matrices(n, n);
    const View u = blank(n, n), vh = blank(n, n);
    auto* const values = blank<double>(std::size_t{batch} * n);
    const std::vector<double*> rows{values + std::ptrdiff_t{2} * n, values, values + n};
    svd(context, pointers_to(put(a)), pointers_to(u), View::of_pointers(put(rows), {batch, n}),
        pointers_to(vh));
    const std::vector<double> s = get(values, std::size_t{batch} * n);
    const Matrices sigma = tabulate(n, n, [&](int b, int i, int j) { return i == j ? s[b * n + i] : 0; });
    EXPECT_CLOSE(get(u) * sigma * get(vh), a);
  });
}

INSTANTIATE_TEST_SUITE_P(On, Vendor, testing::Values("emulator", "gpu"),
                         [](const auto& place) { return place.param; });

}  // namespace
}  // namespace manymat::test
