"""Tracks many targets at once, each by a Kalman filter with 6 states and 3 measurements."""

import kalman
import numpy as np
from comparison import Comparison

STEPS = 10

run = Comparison(__doc__, cpu_count=20_000, gpu_count=200_000)
truth, *data = kalman.simulate(run.count, STEPS)
measurements, means, covariances = (run.put(x, np.float32) for x in data)
f, q, h, r = (run.put(x, np.float32) for x in (kalman.F, kalman.Q, kalman.H, kalman.R))


def track(linalg):
    x, p = kalman.update(linalg, means, covariances, measurements[0], h, r)
    for z in measurements[1:]:
        x, p = kalman.update(linalg, *kalman.predict(linalg, x, p, f, q), z, h, r)
    return x, p


x, _ = run.race(f"Running {run.count:,} float32 Kalman filters for {STEPS} steps", track, tolerance=1e-4)

measured, filtered = (np.std(position - truth[-1, :, :3]) for position in (data[0][-1], x[:, :3]))
print(f"The error in position is {measured:.2f} as measured, and {filtered:.2f} as filtered.")
