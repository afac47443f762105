"""Smooths a photograph and keeps its edges, by He, Sun and Tang's guided filter: a 3 x 3 solve per pixel.

The photograph is of Grace Hopper, by James S. Davis of the US Navy. It is in the public domain, and comes
with matplotlib.
"""

import numpy as np
from comparison import Comparison
from matplotlib import cbook, image
from scipy.ndimage import uniform_filter

RADIUS, SMOOTHING = 6, 0.01

run = Comparison(__doc__, cpu_count=600 * 512, gpu_count=600 * 512, picture="guided_filter.png")
with cbook.get_sample_data("grace_hopper.jpg") as file:
    photograph = image.imread(file) / 255
step = max(1, round(np.sqrt(photograph[..., 0].size / run.count)))
colours = photograph[::step, ::step, :, None]


def window_mean(x):
    return uniform_filter(x, 2 * RADIUS + 1, axes=(0, 1))


# In each window the output is Aᵀ colour + b, where (Σ + εI) A = Σ and Σ is the covariance of the colours.
mean = window_mean(colours)
covariance = window_mean(colours * colours.mT) - mean * mean.mT
left, right = run.put(covariance + SMOOTHING * np.eye(3), np.float32), run.put(covariance, np.float32)

title = f"Solving {mean[..., 0, 0].size:,} float32 systems of 3 x 3"
(a,) = run.race(title, lambda linalg: (linalg.solve(left, right),), tolerance=1e-4)

smooth = (window_mean(a).mT @ colours + window_mean(mean - a.mT @ mean))[..., 0]
original = colours[..., 0]
before, after = (np.median(abs(np.diff(picture, axis=1)).sum(axis=-1)) for picture in (original, smooth))
print(f"Filtering leaves {after / before:.0%} of the median difference between neighbouring pixels.")


def paint(*panels):
    pictures = {"Photograph": original, "Filtered": smooth, "Detail × 4": smooth + 4 * (original - smooth)}
    for axes, (name, picture) in zip(panels, pictures.items(), strict=True):
        axes.imshow(picture.clip(0, 1))
        axes.set_title(name)
        axes.set_axis_off()


run.draw(3, paint)
