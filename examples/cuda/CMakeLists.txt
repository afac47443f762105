cmake_minimum_required(VERSION 3.25.2)
project(manymat_cuda_example LANGUAGES CXX CUDA)

find_package(manymat REQUIRED)
add_executable(track track.cu)
target_link_libraries(track PRIVATE manymat::device)
