"""Recovers 8 streams of 16-QAM symbols from 16 antennas, with a channel of its own for each subcarrier."""

import numpy as np
from comparison import Comparison

ANTENNAS, STREAMS, NOISE = 16, 8, 4.0
LEVELS, POWER = np.array([-3, -1, 1, 3]), 10

run = Comparison(__doc__, cpu_count=50_000, gpu_count=200_000, picture="mimo_detection.png")
rng = np.random.default_rng(0)


def gaussian(*shape):
    return rng.standard_normal((*shape, 2)) @ [1, 1j] / np.sqrt(2)


sent = rng.choice(LEVELS, (run.count, STREAMS, 1, 2)) @ [1, 1j]
channels = gaussian(run.count, ANTENNAS, STREAMS)
received = channels @ sent + np.sqrt(NOISE) * gaussian(run.count, ANTENNAS, 1)
h, y, ridge = (run.put(a, np.complex64) for a in (channels, received, NOISE / POWER * np.eye(STREAMS)))


def detect(linalg):
    """The linear estimate with the least mean squared error, (HᴴH + σ²/P)⁻¹ Hᴴ y."""
    adjoint = h.mT.conj()
    return (linalg.solve(linalg.matmul(adjoint, h) + ridge, linalg.matmul(adjoint, y)),)


title = f"Detecting on {run.count:,} complex64 channels of {ANTENNAS} x {STREAMS}"
(estimates,) = run.race(title, detect, tolerance=1e-4)

real, imaginary = (LEVELS[np.digitize(part, [-2, 0, 2])] for part in (estimates.real, estimates.imag))
print(f"{np.mean(real + 1j * imaginary != sent):.1%} of the symbols are wrong.")


def paint(*panels):
    for axes, name, signal in zip(
        panels, ("At the antennas", "Detected"), (received, estimates), strict=True
    ):
        axes.hist2d(signal.real.ravel(), signal.imag.ravel(), bins=200, cmap="magma")
        axes.set(aspect="equal", title=name)


run.draw(2, paint)
