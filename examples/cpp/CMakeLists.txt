cmake_minimum_required(VERSION 3.22)
project(manymat_example LANGUAGES CXX)

find_package(manymat REQUIRED)
add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE manymat::manymat)

# Only the comparison needs LAPACK.
find_package(LAPACK)
if(LAPACK_FOUND)
  add_executable(beside_lapack beside_lapack.cpp)
  target_link_libraries(beside_lapack PRIVATE manymat::manymat LAPACK::LAPACK)
endif()
