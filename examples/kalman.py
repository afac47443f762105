"""A model of motion in space and the steps of its Kalman filter, for kalman_bank.py and kalman_fused.py."""

import numpy as np

# The state is a position and a velocity. The position is measured.
F = np.eye(6) + np.eye(6, k=3)
Q = 0.01 * np.kron([[1 / 3, 1 / 2], [1 / 2, 1]], np.eye(3))
H = np.eye(3, 6)
R = np.eye(3) + 0.3


def simulate(count, steps):
    """The true states and their measurements at each step, and each filter's first mean and covariance."""
    rng = np.random.default_rng(0)
    roots = np.eye(6) + 0.2 * rng.standard_normal((count, 6, 6))
    states = [roots @ rng.standard_normal((count, 6, 1))]
    for _ in range(steps - 1):
        states.append(F @ states[-1] + rng.multivariate_normal(np.zeros(6), Q, count)[..., None])
    measurements = H @ states + rng.multivariate_normal(np.zeros(3), R, (steps, count))[..., None]
    return np.stack(states), measurements, np.zeros((count, 6, 1)), roots @ roots.mT


def predict(linalg, x, p, f, q):
    matmul = linalg.matmul
    return matmul(f, x), matmul(matmul(f, p), f.mT) + q


def update(linalg, x, p, z, h, r):
    """The gain is K = P Hᵀ S⁻¹, where S = H P Hᵀ + R."""
    matmul = linalg.matmul
    hp = matmul(h, p)
    gain = linalg.solve(matmul(hp, h.mT) + r, hp).mT
    return x + matmul(gain, z - matmul(h, x)), p - matmul(gain, hp)
