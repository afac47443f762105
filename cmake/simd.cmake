# Every header in include/manymat/program becomes one source file, which each instruction set compiles.
file(GLOB programs CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/manymat/program/*.hpp)
file(GLOB simd_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/simd/*.cpp)
list(APPEND simd_sources ${PROJECT_BINARY_DIR}/simd/programs.cpp)
set(declarations "")
set(addresses "")
foreach(header IN LISTS programs)
  cmake_path(GET header STEM name)
  file(STRINGS ${header} class REGEX "^struct " LIMIT_COUNT 1)
  string(REGEX REPLACE "^struct ([A-Za-z]+).*" "\\1" class "${class}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/simd/${name}.cpp @ONLY CONTENT [[
#include "cpu/simd/program.hpp"
#include "manymat/program/@name@.hpp"
namespace manymat::cpu {
extern constinit const SimdProgram @name@_program = simd_program<kernel::program::@class@>();
}
]])
  list(APPEND simd_sources ${PROJECT_BINARY_DIR}/simd/${name}.cpp)
  string(APPEND declarations "extern const SimdProgram ${name}_program;\n")
  string(APPEND addresses "&${name}_program, ")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/simd/programs.cpp @ONLY CONTENT [[
#include "cpu/simd/groups.hpp"
namespace manymat::cpu {
@declarations@constinit const SimdProgram* const simd_programs[] = {@addresses@nullptr};
}
]])

# A library of its own that exports one symbol: shared inline functions would let wide code leak out.
function(manymat_add_instruction_set set)
  set(target manymat_${set})
  set(exports ${PROJECT_BINARY_DIR}/simd/${set}.exports)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: ${target}; local: *; };")
  add_library(${target} SHARED ${simd_sources})
  target_include_directories(${target} PRIVATE include src)
  target_compile_definitions(${target} PRIVATE MANYMAT_SET_SYMBOL=${target} MANYMAT_SET_NAME="${set}")
  target_compile_options(${target} PRIVATE ${ARGN} $<$<CONFIG:Release>:-O2> -fno-tree-vectorize -ffp-contract=fast
                         -fno-math-errno -fvisibility=hidden)
  # Older Clangs flatten only one level, and so need always_inline.
  target_compile_definitions(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:MANYMAT_FLATTENED>)
  # Guards that only unrolling removes set off these warnings, as do GCC's own intrinsics.
  target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-uninitialized
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
  target_precompile_headers(${target} PRIVATE <string> <vector> <algorithm> "$<$<BOOL:${ARGN}>:<immintrin.h$<ANGLE-R>>")
  if(NOT CMAKE_BUILD_TYPE MATCHES Rel)
    # Without inlining, most of the time goes to templates that the programs share.
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
  endif()
  target_link_libraries(manymat PRIVATE ${target})
  string(TOUPPER ${set} upper)
  set_property(SOURCE src/cpu/instruction_set.cpp APPEND PROPERTY COMPILE_DEFINITIONS MANYMAT_HAS_${upper})
  set_property(GLOBAL APPEND PROPERTY manymat_instruction_sets ${target})
endfunction()
