"""Finds every kernel that some calls may need, by asking `explain` about each kind of call."""

import concurrent.futures
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

import manymat

from ..device_array import DeviceArray
from ..trials import Shape, Trial
from ..trials._trial import Variant
from .batches import placeholders
from .compiler import Compiler, Source
from .selection import (
    LARGEST_EXTENT,
    Numbers,
    UsageError,
    choose_dtypes,
    choose_numbers,
    choose_trials,
    first_gpu,
)
from .worker import describe

# One of each regime, and a small one that can be broadcast against.
_BATCHES = (1, 2, 4, 17, 1 << 20)

# One from each range of right-hand sides that shares a solver's kernel. More go in pieces.
_ANY_RHS = (1, 2, 3, 4, 8, 16, 32, 64, 128)


def compile_ahead(
    ops: object,
    dtypes: object,
    sizes: Numbers,
    rhs: Numbers | None,
    rows: Numbers | None,
    arch: int | str | None,
    jobs: int | None,
    progress: bool,
) -> tuple[int, int]:
    # Naming `solve` covers its every option, and with them the trials that are only an option of it.
    functions = {trial.function for trial in choose_trials(ops)}
    trials = [trial for trial in choose_trials(None) if trial.function in functions]
    wanted = list(itertools.product(trials, choose_dtypes(dtypes), choose_numbers("size", sizes)))
    ks = _ANY_RHS if rhs is None else choose_numbers("number of right-hand sides", rhs, LARGEST_EXTENT)
    ms = [] if rows is None else choose_numbers("number of rows", rows, LARGEST_EXTENT)
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, got {jobs}")
    named_arch = None if arch is None else _known_architecture(arch)
    target = named_arch or first_gpu("name an architecture to compile for, such as sm_90").arch

    with Compiler(target, jobs) as compiler:
        compiles = {}
        for trial, dtype, n in wanted:
            heights = (n, *ms) if ms else (n, trial.default_m(n))
            for shape in {trial.shape(n, m, k) for m in heights for k in (*ks, n if rhs is None else ks[0])}:
                for source in _sources(trial, shape, dtype, named_arch):
                    compiles[compiler.submit(source)] = source
        finished = concurrent.futures.as_completed(compiles)
        bar = tqdm(finished, total=len(compiles), unit="kernel", disable=None if progress else True)
        failures = [(compiles[done][0], error) for done in bar if (error := done.exception())]
    if failures:
        name, error = failures[0]
        raise RuntimeError(f"warm: {len(failures)} kernels did not compile, {name} first: {describe(error)}")
    return len(compiles), sum(done.result() for done in compiles)


def _known_architecture(arch: int | str) -> int:
    digits = str(arch).removeprefix("sm_")
    number = int(digits) if digits.isdecimal() and len(digits) < 5 and int(digits) else 1  # 1 is never known
    try:
        DeviceArray.placeholder((1,), np.dtype(np.float32), number)
    except ValueError as error:  # it lists the known ones
        raise UsageError(str(error).replace("sm_1;", f"{arch!r};", 1)) from None
    return number


def _sources(trial: Trial, shape: Shape, dtype: str, arch: int | None) -> Iterator[Source]:
    status = {"errors": "status"} if trial.takes_errors else {}  # one more result to copy when broadcasting
    for variant, batch in itertools.product([Variant({}), *trial.variants], _BATCHES):
        operands = placeholders(variant.operands or trial.operands, shape, dtype, batch, arch)
        results = placeholders(variant.results or trial.results, shape, dtype, batch, arch)
        sizes = DeviceArray.placeholder((batch,), np.dtype(np.int32), arch)
        for (arrays, out), mixed, precision in itertools.product(
            _arrangements(operands, results, arch),
            ({}, {"sizes": sizes}, {"sizes": sizes.view((batch,), (0,), 0)}) if trial.takes_sizes else ({},),
            ({}, {"precision": "double"}),
        ):
            options = {**trial.options, **status, **variant.options, **out, **mixed, **precision}
            steps = manymat.explain(trial.function, *arrays, **options).steps
            yield from (source for step in steps for source in (step.source, step.vendor_source) if source)


def _arrangements(
    operands: Sequence[DeviceArray], results: Sequence[DeviceArray], arch: int | None
) -> Iterator[tuple[Sequence[DeviceArray], dict[str, Any]]]:
    """What changes the steps of a call: a broadcast matrix, and an `out` that overlaps it."""
    matrix, *others = operands
    length = 1 + max(math.prod(array.shape) for array in (matrix, results[0]))
    memory = DeviceArray.placeholder((length,), matrix.dtype, arch)
    for strides in (matrix.strides, (0, *matrix.strides[1:])):
        arrays = [memory.view(matrix.shape, strides, matrix.dtype.itemsize), *others]
        yield arrays, {}
        if len(results) == 1 and results[0].dtype == matrix.dtype:
            yield arrays, {"out": memory.view(results[0].shape, results[0].strides, 0)}
