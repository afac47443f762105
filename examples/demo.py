"""Solves a large batch of small systems, on the GPU if there is one, and compares with NumPy."""

import numpy as np
from comparison import quickest

import manymat as mm
from manymat.device_array import DeviceArray

N = 8


def worst_residual(a, b, x):
    """‖b − A x‖ / (‖A‖ ‖x‖ eps). LAPACK's tests allow 30."""
    r, a, x = (np.linalg.norm(m, 1, axis=(1, 2)) for m in (b - a @ x.astype(np.float64), a, x))
    return (r / (a * x * np.finfo(np.float32).eps / 2)).max()


gpus = mm.devices()
count = 2_000_000 if gpus else 500_000
rng = np.random.default_rng(0)
a = rng.standard_normal((count, N, N), np.float32)
b = rng.standard_normal((count, N, 1), np.float32)

# The first call on a GPU compiles its kernel. Each call waits for the GPU, to raise if a matrix is singular.
operands = (DeviceArray.from_numpy(a), DeviceArray.from_numpy(b)) if gpus else (a, b)
x, ours = quickest(lambda: mm.solve(*operands))
expected, theirs = quickest(lambda: np.linalg.solve(a, b))

place = f"{gpus[0].name}, with the arrays already on it" if gpus else f"{mm.get_num_threads()} CPU threads"
print(f"Solving {count:,} float32 systems of {N} x {N} on {place}")
for name, seconds, solution in ("manymat", ours, x.to_numpy() if gpus else x), ("NumPy", theirs, expected):
    print(f"  {name:8}{seconds * 1e3:9.2f} ms   residual {worst_residual(a, b, solution):.2f}")
print(f"manymat is {theirs / ours:.1f} times as fast. Residuals are in rounding errors; below 30 is right.")
print("NumPy runs on one CPU thread, and computes in float64.")
