// Large matrices on the CPU go to LAPACK, one after another.
#pragma once

#include <functional>

#include "cpu/lapack/thread_limit.hpp"
#include "job/job.hpp"

namespace manymat::cpu {

// Asked on first use for each routine, by a name such as "dpotrf". Without one, the system's LAPACK is
// opened.
void set_lapack_source(std::function<void*(const char* name)> source);

// Whether LAPACK has a way to do this job's program, would be faster than lanes, and is at hand.
bool prefers_lapack(const Job& job);

// Whether a product is better off with its rows in vectors than with BLAS.
bool is_quicker_by_rows(const Job& job);

// Shares threads out between `count` entries of a job and BLAS, for as long as it lives.
class LapackThreads {
 public:
  LapackThreads(const Job& job, Long count, int threads);

  // How many may call run_with_lapack() at once.
  int callers() const { return callers_; }

 private:
  int callers_;
  lapack::ThreadLimit limit_;
};

// The batch entries [first, end), of a job without `sizes=`.
void run_with_lapack(const Job& job, Long first, Long end);

// Its whole batch, on up to this many threads.
void run_all_with_lapack(const Job& job, int threads);

}  // namespace manymat::cpu
