// A batch of mixed sizes runs as a few kernels, each for a class of sizes. Every block finds its own
// matrices, so the sizes stay on the device and nothing is sorted.
#pragma once

#include "manymat/gpu/copies.hpp"

namespace manymat::kernel {

// The block zeroes what lies outside the leading rows and columns.
template <class T>
MANYMAT_OUT_OF_LINE void clear_outside(const Operand& output, char* matrix, Extent kept) {
  const int bytes = size_of(output.type), run = vector_bytes / bytes;
  const bool has_vectors =
      output.column_stride == bytes &&
      (reinterpret_cast<Long>(matrix) | output.row_stride | Long{output.columns} * bytes) % vector_bytes == 0;
  const int step = has_vectors ? run : 1, length = output.columns / step;
  if (length == 0) return;
  int rows = output.rows;
  if (has_vectors && output.row_stride == Long{output.columns} * bytes) {
    rows = kept.rows;
    auto* const vectors = reinterpret_cast<Bundle<unsigned, 4>*>(matrix);
    MANYMAT_UNROLL_BY(4)
    for (Long v = Long{rows} * length + threadIdx.x; v < Long{output.rows} * length; v += blockDim.x)
      vectors[v] = {};
  }
  const int down = blockDim.x / length, across = blockDim.x % length;
  for (int r = threadIdx.x / length, piece = threadIdx.x % length; r < rows; r += down) {
    char* const at = matrix + r * output.row_stride + piece * step * output.column_stride;
    if (r >= kept.rows || piece * step >= kept.columns) {
      if (has_vectors)
        *reinterpret_cast<Bundle<unsigned, 4>*>(at) = {};
      else
        write_entry(output, at, T(0));
    }
    if ((piece += across) >= length) piece -= length, ++r;
  }
}

// For a matrix that another kernel takes, whose slots cover the rest.
template <class Program, class S>
MANYMAT_INLINE void clear_padding(const Work& work, Long index, int size) {
  each_constant<max_slots>([&](auto number) {
    constexpr Slot shape = shape_of<Program, decltype(number)::value>;
    if constexpr (shape.output != none && shape.sized != Sized::no) {
      const Operand& output = work.outputs[shape.output];
      if (output.data != nullptr)
        clear_outside<ElementOf<S, shape.element>>(
            output, locate(output, work.batch, index),
            extent_read(output, shape, round_up(size, size_class_step)));
    }
  });
}

// Calls run(first, count) until the block's matrices are done. In each call `count` teams have one, and this
// thread's is first + team. Every warp scans for itself, and all find the same.
template <class Program, class S, int Teams, class Run>
MANYMAT_INLINE void gather_matrices(const Launch& launch, int team, const Run& run) {
  const Work& work = launch.work;
  const Team<warp_size, 1> warp(threadIdx.x);
  const auto candidate = [&](int turn) { return launch.first + blockIdx.x + Long{turn} * gridDim.x; };
  int scanned = 0;
  unsigned waiting = 0;  // among the last 32 that were scanned
  for (;;) {
    int count = 0, own = 0;
    while (count < Teams && (waiting != 0 || candidate(scanned) < launch.end)) {
      if (waiting != 0) {
        if (count++ == team) own = scanned - warp_size + __ffs(waiting) - 1;
        waiting &= waiting - 1;
        continue;
      }
      const bool exists = candidate(scanned + warp.p) < launch.end;
      const int size = exists ? size_at(work, candidate(scanned + warp.p)) : 0;
      waiting = __ballot_sync(whole_warp, exists && work.takes_size(size));
      if (work.most_size == no_index)
        for (unsigned left = __ballot_sync(whole_warp, exists) & ~waiting; left != 0; left &= left - 1)
          clear_padding<Program, S>(work, candidate(scanned + __ffs(left) - 1),
                                    warp.from_row(size, __ffs(left) - 1));
      scanned += warp_size;
    }
    if (count == 0) return;
    run(candidate(own) - team, count);
  }
}

}  // namespace manymat::kernel
