"""A whole Kalman update in one kernel of your own, cuda/kalman_update.cuh. Needs a GPU, CuPy and PyTorch."""

from pathlib import Path

import cupy
import kalman
import numpy as np
from comparison import Comparison

import manymat as mm

THREADS = 128

run = Comparison(__doc__, cpu_count=None, gpu_count=200_000, arrays=("cuda",))
_, (measured,), *start = kalman.simulate(run.count, 1)
x, p, z, h, r = (run.put(a, np.float32) for a in (*start, measured, kalman.H, kalman.R))
statuses = run.put(np.zeros(run.count), np.int32)

source = (Path(__file__).parent / "cuda" / "kalman_update.cuh").read_text()
kernel = cupy.RawKernel(source, "kalman_update", options=("-std=c++20", f"-I{mm.get_include()}"))


def update(linalg):
    if linalg is not mm:
        return kalman.update(linalg, x, p, z, h, r)
    # The kernel works in place, so every timed call pays for a copy. Both libraries use the default stream.
    results = x.clone(), p.clone()
    pointers = (np.uintp(a.data_ptr()) for a in (*results, z, h, r, statuses))
    kernel((-(-run.count // THREADS),), (THREADS,), (*pointers, np.int32(run.count)))
    return results


run.race(f"Updating {run.count:,} float32 Kalman filters", update, tolerance=1e-4)
print(f"{np.count_nonzero(run.get(statuses))} filters failed.")
