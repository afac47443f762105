// Solves many 6 x 6 systems on the CPU, by one call and by a loop over LAPACK.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include <manymat/manymat.hpp>

extern "C" void dgesv_(const int* n, const int* k, double* a, const int* a_pitch, int* pivots, double* b,
                       const int* b_pitch, int* info);

template <class Work>
double least_milliseconds(const Work& work) {
  double least = INFINITY;
  for (int turn = 0; turn < 5; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

int main() {
  constexpr int count = 100'000, n = 6, one = 1;
  std::mt19937 random;
  std::uniform_real_distribution<double> entry(-1, 1);
  std::vector<double> a(count * n * n), b(count * n), ours(b.size()), theirs(b.size());
  for (int i = 0; i < count * n * n; ++i) a[i] = entry(random) + (i % (n * n) % (n + 1) == 0 ? n : 0);
  for (double& x : b) x = entry(random);

  // The matrices lie column by column, as LAPACK needs them.
  const manymat::ConstView matrices = manymat::ConstView(a.data(), {count, n, n}).transposed();
  const double our_time = least_milliseconds([&] {
    manymat::solve(manymat::Context::cpu(), matrices, {b.data(), {count, n, 1}},
                   {ours.data(), {count, n, 1}});
  });
  const double their_time = least_milliseconds([&] {
    theirs = b;
    for (int i = 0; i < count; ++i) {
      double factors[n * n];
      int pivots[n], info = 0;
      std::copy_n(&a[i * n * n], n * n, factors);
      dgesv_(&n, &one, factors, &n, pivots, &theirs[i * n], &n, &info);
    }
  });

  int wrong = 0;
  for (int i = 0; i < count * n; ++i) wrong += int(!(std::abs(ours[i] - theirs[i]) < 1e-13));
  std::printf("manymat %.2f ms, LAPACK %.2f ms: %.1f times as fast. %d entries differ.\n", our_time,
              their_time, their_time / our_time, wrong);
  return wrong == 0 ? 0 : 1;
}
