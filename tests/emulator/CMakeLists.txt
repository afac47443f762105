# A stand-in for libcuda, libnvrtc, libcublas and libcusolver: set MANYMAT_LIBCUDA and its like to the library.
cmake_minimum_required(VERSION 3.18)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(manymat_emulator LANGUAGES CXX)
endif()

file(READ interface.hpp interface_text)
file(READ prelude.hpp prelude_text)
configure_file(embedded.cpp.in embedded.cpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS interface.hpp prelude.hpp)

set(library_sources ${CMAKE_CURRENT_SOURCE_DIR}/../../src)
add_library(manymat_emulator SHARED
  blas.cpp block.cpp compiler.cpp driver.cpp fiber.cpp image.cpp launch.cpp profiler.cpp solver.cpp spectral.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp ${library_sources}/cuda/typical.cpp)
target_include_directories(manymat_emulator PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${library_sources} ${library_sources}/../include)
target_compile_features(manymat_emulator PRIVATE cxx_std_20)
set_target_properties(manymat_emulator PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
find_package(Threads REQUIRED)
target_link_libraries(manymat_emulator PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# The scheduler runs at every shuffle, so it is optimised in any build. Shadow stacks would forbid its switch.
set(scheduler_options -O2)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(APPEND scheduler_options -fcf-protection=none)
endif()
set_source_files_properties(block.cpp fiber.cpp PROPERTIES COMPILE_OPTIONS "${scheduler_options}")
