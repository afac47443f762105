// An adapter does for one matrix, through LAPACK, what a program does in lanes.
#pragma once

#include <span>

#include "cpu/instruction_set.hpp"
#include "cpu/interruption.hpp"
#include "cpu/lapack/entry.hpp"

namespace manymat::cpu::lapack {

// An adapter that declines has stored nothing, and our own kernel does that matrix.
enum class Outcome { done, declined };

struct Adapter {
  const char* program;
  // The order below which full lanes clearly beat LAPACK with both AVX2 and AVX-512, by Type. At most 192:
  // beyond that, each thread's group of matrices would take tens of megabytes.
  int crossover[4];
  void (*run)(const Job& job, Long first, Long end);
  double baseline_share = 1;  // of that order, with the narrowest vectors
  bool repeats_work = false;  // whether each piece of the right-hand sides factorises again in lanes
};

// One list for each source file.
extern const std::span<const Adapter> cholesky_adapters, lu_adapters, orthogonal_adapters, product_adapters,
    singular_adapters, eig_adapters, function_adapters;

// `Way` has a static run(Entry<T>&) for each type.
template <class Way>
void each_entry(const Job& job, Long first, Long end) {
  with_scalar(job.type, [&]<class T>(T) {
    Entry<T> entry(job);
    for (Long index = first; index < end; ++index) {
      Interruption::checkpoint();
      entry.begin(index);
      if (Way::run(entry) == Outcome::done)
        entry.conclude();
      else
        run_in_lanes(baseline(), job, index, index + 1);
    }
  });
}

}  // namespace manymat::cpu::lapack
