// The functions that the emulator exports, declared from the library's own lists so that they cannot differ.
#pragma once

#include <string>

#include "cuda/cusolver.hpp"
#include "cuda/driver.hpp"
#include "cuda/nvrtc.hpp"

namespace manymat::emulator {

namespace abi = cuda::abi;
using cuda::Stream;

#pragma GCC visibility push(default)
extern "C" {
#define MANYMAT_DECLARE(member, symbol, parameters) abi::Result symbol parameters;
MANYMAT_DRIVER_FUNCTIONS(MANYMAT_DECLARE)
#undef MANYMAT_DECLARE
#define MANYMAT_DECLARE(member, symbol, parameters) abi::CompilerResult symbol parameters;
MANYMAT_NVRTC_FUNCTIONS(MANYMAT_DECLARE)
#undef MANYMAT_DECLARE
#define MANYMAT_DECLARE(member, symbol, parameters) abi::BlasResult symbol parameters;
MANYMAT_CUBLAS_FUNCTIONS(MANYMAT_DECLARE)
MANYMAT_FOR_EACH_TYPE(MANYMAT_CUBLAS_ROUTINES, MANYMAT_DECLARE)
#undef MANYMAT_DECLARE
#define MANYMAT_DECLARE(member, symbol, parameters) abi::SolverResult symbol parameters;
MANYMAT_CUSOLVER_FUNCTIONS(MANYMAT_DECLARE)
MANYMAT_CUSOLVER_RECENT(MANYMAT_DECLARE)
MANYMAT_FOR_EACH_TYPE(MANYMAT_CUSOLVER_ROUTINES, MANYMAT_DECLARE)
#undef MANYMAT_DECLARE
int cublasGetProperty(abi::Property, int* value);
int cusolverGetProperty(abi::Property, int* value);
const char* nvrtcGetErrorString(abi::CompilerResult);

// For tests to set and read.
extern int manymat_is_capturing;    // streams then say so and cannot be waited for, and no library starts
extern int manymat_solver_version;  // 11071 for 11.7.1
extern int manymat_solver_faults;   // so many of the next spectral calls do not converge
extern int manymat_solver_calls;    // counts those calls
}
#pragma GCC visibility pop

// Returns `result`, and makes `reason` what cuGetErrorString says next on this thread.
abi::Result fail(abi::Result result, const std::string& reason);

// Fails unless this thread has a current context.
abi::Result require_context();

bool is_pinned(const void* memory, std::size_t bytes);

const cuda::DeviceInfo& emulated_device();

}  // namespace manymat::emulator
