"""Finds all roots of many random polynomials, as the eigenvalues of their companion matrices."""

import numpy as np
from comparison import Comparison

DEGREE = 10

run = Comparison(__doc__, cpu_count=20_000, gpu_count=5_000, picture="polynomial_roots.png")

# xⁿ + c₁ xⁿ⁻¹ + ... + cₙ has the companion matrix with -c on top and ones below the diagonal.
coefficients = np.random.default_rng(0).uniform(-1, 1, (run.count, DEGREE))
companions = np.tile(np.eye(DEGREE, k=-1), (run.count, 1, 1))
companions[:, 0] = -coefficients
matrices = run.put(companions)


def farthest(x, y):
    """How far a root in either list may be from the nearest in the other, since their orders differ."""
    gaps = abs(x[:, :, None] - y[:, None, :])
    return np.maximum(gaps.min(axis=1), gaps.min(axis=2)).max()


title = f"Solving {run.count:,} float64 polynomials of degree {DEGREE}"
(roots,) = run.race(title, lambda linalg: (linalg.eigvals(matrices),), tolerance=1e-9, distance=farthest)

terms = np.insert(coefficients, 0, 1, axis=1)[:, None] * roots[..., None] ** np.arange(DEGREE, -1, -1)
print(f"The worst relative residual is {(abs(terms.sum(axis=-1)) / abs(terms).sum(axis=-1)).max():.1e}.")


def paint(axes):
    off_axis = roots[roots.imag != 0]
    axes.hist2d(off_axis.real, off_axis.imag, bins=250, range=[(-1.6, 1.6)] * 2, cmap="magma")
    axes.set(aspect="equal", title="The roots that are not real")


run.draw(1, paint)
