"""What the examples share: their options, the usual library to compare with, and a fair clock."""

import argparse
import importlib.util
import time
from pathlib import Path

import numpy as np

import manymat as mm


def quickest(call, wait=lambda: None):
    """The result, and the least time in seconds of up to 20 calls. One more before them warms up."""
    times = []
    while len(times) <= 20 and sum(times[1:]) < 1:
        wait()
        start = time.perf_counter()
        result = call()
        wait()
        times.append(time.perf_counter() - start)
    return result, min(times[1:])


def _torch_has_gpu():
    return bool(mm.devices() and importlib.util.find_spec("torch")) and (
        importlib.import_module("torch").cuda.is_available()
    )


class Comparison:
    """`xp` is NumPy or PyTorch. The first of `arrays` is the default where there is no GPU."""

    def __init__(self, description, *, cpu_count, gpu_count, picture=None, arrays=("numpy", "torch", "cuda")):
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument(
            "--arrays", choices=arrays, help="cuda is PyTorch on the GPU, and the default there"
        )
        parser.add_argument("--count", type=int, help="about how many matrices")
        if picture:
            parser.add_argument("--picture", type=Path, default=picture, help="by default %(default)s")
        self.options = parser.parse_args()
        kind = self.options.arrays or ("cuda" if _torch_has_gpu() else arrays[0])
        self.on_gpu = kind == "cuda"
        if self.on_gpu and not _torch_has_gpu():
            parser.error("this needs a GPU, and a PyTorch that can use it")
        self.count = self.options.count or (gpu_count if self.on_gpu else cpu_count)
        self.xp = np if kind == "numpy" else importlib.import_module("torch")

    def put(self, host, dtype=None):
        """The NumPy array, packed, as one of `xp` on the device."""
        host = np.ascontiguousarray(host, dtype)
        return host if self.xp is np else self.xp.asarray(host, device="cuda" if self.on_gpu else "cpu")

    def get(self, array):
        return array if self.xp is np else array.numpy(force=True)

    def race(self, title, steps, *, tolerance, distance=None):
        """Times steps(manymat) and steps(xp.linalg), which give tuples. If they agree, returns ours."""
        wait = self.xp.cuda.synchronize if self.on_gpu else lambda: None
        ours, our_time = quickest(lambda: steps(mm), wait)
        theirs, their_time = quickest(lambda: steps(self.xp.linalg), wait)
        ours, theirs = [self.get(x) for x in ours], [self.get(x) for x in theirs]
        difference = np.max([(distance or _relative)(x, y) for x, y in zip(ours, theirs, strict=True)])

        print(f"{title}, on {mm.devices()[0].name if self.on_gpu else 'the CPU'}")
        print(f"  {'manymat':8}{our_time * 1e3:10.3f} ms")
        print(f"  {'NumPy' if self.xp is np else 'PyTorch':8}{their_time * 1e3:10.3f} ms")
        print(
            f"manymat is {their_time / our_time:.1f} times as fast. The results differ by {difference:.1e}."
        )
        if not difference <= tolerance:
            raise SystemExit(f"That is more than the {tolerance:.0e} that rounding explains.")
        return ours

    def draw(self, panels, paint, **options):
        """Calls paint(*axes) on that many panels side by side, and saves the picture."""
        if not importlib.util.find_spec("matplotlib"):
            print("The picture needs matplotlib.")
            return
        from matplotlib.figure import Figure

        figure = Figure(figsize=(5 * panels, 5), layout="constrained")
        paint(*figure.subplots(1, panels, squeeze=False, subplot_kw=options)[0])
        figure.savefig(self.options.picture, dpi=130)
        print(f"Wrote {self.options.picture}")


def _relative(ours, theirs):
    return abs(ours - theirs).max() / abs(theirs).max()
