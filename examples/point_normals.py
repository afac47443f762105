"""Finds the normals of a point cloud. Each is the direction in which the point's neighbours vary least."""

import numpy as np
from comparison import Comparison
from scipy.spatial import KDTree

import manymat as mm

NEIGHBOURS = 16

run = Comparison(__doc__, cpu_count=200_000, gpu_count=500_000, picture="point_normals.png")

# A torus, whose true normals are known.
around, across = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, run.count))
centres = np.stack([np.cos(around), np.sin(around), np.zeros(run.count)], axis=-1)
true_normals = np.cos(across)[:, None] * centres + np.sin(across)[:, None] * [0, 0, 1]
points = centres + 0.4 * true_normals

patches = points[KDTree(points).query(points, NEIGHBOURS, workers=-1)[1]]
patches -= patches.mean(axis=1, keepdims=True)
scatter = run.put(patches.mT @ patches, np.float32)


def least_directions(linalg):
    if linalg is mm or not run.on_gpu:
        return (linalg.eigh(scatter).eigenvectors[..., 0],)
    # PyTorch takes 5 GB of workspace for 20,000 of these, and fails on 100,000.
    return (run.xp.cat([linalg.eigh(part).eigenvectors[..., 0] for part in scatter.split(20_000)]),)


def sines(x, y):
    return np.linalg.norm(np.cross(x, y), axis=-1)


title = f"Diagonalising {run.count:,} float32 matrices of 3 x 3"
(normals,) = run.race(title, least_directions, tolerance=1e-3, distance=lambda x, y: sines(x, y).max())
print(
    f"The median error of a normal is {np.degrees(np.arcsin(np.median(sines(normals, true_normals)))):.2f}°."
)


def paint(axes):
    axes.scatter(*points[:60_000].T, c=abs(normals[:60_000]).clip(0, 1), s=3, linewidths=0, depthshade=False)
    axes.set(aspect="equal", title="Red, green and blue are the normal's |x|, |y| and |z|")
    axes.set_axis_off()


run.draw(1, paint, projection="3d")
