"""Print which kernel or library serves each operation, type and size on this machine, as Markdown."""

import argparse
import bisect
import functools
import itertools
from collections.abc import Callable

import numpy as np

import manymat

from ..trials import Trial, all_trials
from ..trials._dtypes import FULL_DTYPES
from .arguments import positive_integer
from .batches import full_batch, placeholders
from .selection import first_gpu

# Each is the upper end of a bucket of sizes that share a kernel.
_GPU_SIZES = (4, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 192, 256, 512, 1024, 4096)
_LEAST_BATCH = 17  # past the regimes `one` and `several`
_CPU_SIZES = range(1, 1025)
_CPU_BATCH = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("cpu", "gpu"), help="default: the GPU if there is one")
    parser.add_argument("--batch", type=positive_integer, help="matrices on the GPU (default: a full batch)")


def run(options: argparse.Namespace) -> int:
    on_gpu = options.device == "gpu" or (options.device is None and bool(manymat.devices()))
    if on_gpu:
        first_gpu("use --device cpu")
    print(_table(functools.partial(_gpu_routes, batch=options.batch) if on_gpu else _cpu_routes))
    return 0


def _table(routes: Callable[[Trial, str], str]) -> str:
    rows: list[tuple[str, ...]] = [("Operation", *FULL_DTYPES)]
    rows += [
        (f"`{name}`", *(routes(trial, dtype) for dtype in FULL_DTYPES))
        for name, trial in all_trials().items()
    ]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def _gpu_routes(trial: Trial, dtype: str, batch: int | None) -> str:
    def route(n: int) -> str:
        shape = trial.shape(n)
        operands = placeholders(
            trial.operands, shape, dtype, batch or max(_LEAST_BATCH, full_batch(trial, shape, dtype))
        )
        steps = manymat.explain(trial.function, *operands, **trial.call_options).steps
        step = steps[-1]
        if step.program == "average":  # which ends a function of a decomposition
            return f"as `{steps[0].program}`"
        vendor = "cuSOLVER" if "cuSOLVER" in step.description else "cuBLAS"
        names = {"registers": "chip", "memory": "memory", "vendor": vendor}
        return "panels" if step.choice.method == "blocked" else names[step.choice.route]

    runs = [(name, max(sizes)) for name, sizes in itertools.groupby(_GPU_SIZES, route)]
    return ", ".join([*(f"{name} to {last}" for name, last in runs[:-1]), runs[-1][0]])


def _cpu_routes(trial: Trial, dtype: str) -> str:
    def goes_to_lapack(n: int) -> bool:
        operands = [
            np.broadcast_to(
                np.empty((_CPU_BATCH, *(1 for _ in slot.axes)), slot.dtype(dtype)),
                (_CPU_BATCH, *slot.extents(trial.shape(n))),
            )
            for slot in trial.operands
        ]
        return (
            "LAPACK" in manymat.explain(trial.function, *operands, **trial.call_options).steps[0].description
        )

    last = bisect.bisect_left(_CPU_SIZES, True, key=goes_to_lapack)
    return "lanes" if last == len(_CPU_SIZES) else f"lanes to {last}, LAPACK"
