"""Fits a Gaussian process by gradient, with Vecchia's likelihood: each point given its earlier neighbours.

Points have different numbers of those, so the matrices have mixed sizes. Needs PyTorch, on the CPU too.
"""

import numpy as np
import torch
from comparison import Comparison
from scipy.spatial import KDTree

import manymat as mm

NEAREST, LENGTH, NOISE, STEPS = 32, 0.05, 0.2, 30

run = Comparison(
    __doc__, cpu_count=4_000, gpu_count=50_000, picture="vecchia_likelihood.png", arrays=("torch", "cuda")
)

# A sum of random waves is nearly a draw from the process with covariance exp(-distance² / (2 LENGTH²)).
rng = np.random.default_rng(0)
side = np.sqrt(run.count / 4_000)
points = rng.uniform(0, side, (run.count, 2))
waves = np.cos(points @ rng.normal(0, 1 / LENGTH, (2, 500)) + rng.uniform(0, 2 * np.pi, 500))
values = waves.sum(axis=1) / np.sqrt(250) + rng.normal(0, NOISE, run.count)

# In order of number, a point's earlier neighbours come first and then the point itself.
groups = np.sort(KDTree(points).query(points, NEAREST)[1])
counts = (groups <= np.arange(run.count)[:, None]).sum(axis=1)
used = np.arange(NEAREST) < counts[:, None]
sizes, observed = run.put(counts), run.put((values[groups] * used)[..., None])
pairs, eye = run.put(used[:, :, None] & used[:, None, :]), run.put(np.eye(NEAREST))
places = run.put(points[groups])
squared_distances = (places[:, :, None] - places[:, None, :]).square().sum(dim=-1)


def covariances(logarithms):
    scale, length, noise = logarithms.exp()
    return scale**2 * torch.exp(squared_distances / (-2 * length**2)) + noise**2 * eye


def loss(linalg, k):
    """Minus the mean log likelihood, but for a constant. The last rows of L and L⁻¹y are the point's own."""
    options = {"sizes": sizes} if linalg is mm else {}
    factor = linalg.cholesky(k, **options)
    whitened = linalg.solve_triangular(factor, observed, upper=False, **options)
    deviation = factor.diagonal(dim1=1, dim2=2).gather(1, sizes[:, None] - 1)
    return (deviation.log() + whitened[..., 0].gather(1, sizes[:, None] - 1) ** 2 / 2).mean()


logarithms = run.put(np.log([0.5, 0.15, 0.5])).requires_grad_()

# PyTorch needs each matrix padded with the identity, which is not timed. manymat never reads the padding.
padded = torch.where(pairs, covariances(logarithms.detach()), eye).requires_grad_()


def loss_and_gradient(linalg):
    value = loss(linalg, padded)
    return value, *torch.autograd.grad(value, padded)


title = f"A likelihood and its gradient from {run.count:,} float64 matrices of sizes 1 to {NEAREST}"
run.race(title, loss_and_gradient, tolerance=1e-10)

optimiser = torch.optim.Rprop([logarithms], lr=0.1)
history = []
for _ in range(STEPS):
    optimiser.zero_grad()
    loss(mm, covariances(logarithms)).backward()
    optimiser.step()
    history.append(run.get(logarithms.exp()))
truth = {"scale": 1, "length": LENGTH, "noise": NOISE}
for (name, true), found in zip(truth.items(), history[-1], strict=True):
    print(f"The {name} is {true}, and was fitted as {found:.3f}.")


def paint(field, fit):
    field.scatter(*points.T, c=values, s=30 / side**2, linewidths=0, cmap="RdBu")
    field.set(aspect="equal", title="Observations")
    fit.semilogy(np.array(history) / list(truth.values()), label=list(truth))
    fit.set(xlabel="step", title="Fitted over true value")
    fit.legend()


run.draw(2, paint)
