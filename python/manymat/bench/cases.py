"""The cases that the options ask for: every combination, or a random draw."""

import argparse
import itertools
import random
from collections.abc import Iterator, Sequence

from .._tools.batches import LAYOUTS, full_batch
from .._tools.selection import (
    LARGEST_EXTENT,
    Numbers,
    UsageError,
    choose,
    choose_dtypes,
    choose_numbers,
    choose_trials,
    pair_up,
)
from .peers import ARRAYS
from .records import Case

DTYPES, SIZES = "float32,float64", "3,8,16,32,64"
ERRORS = ("nan", "raise")

_DEFAULT: Sequence[int | None] = (None,)
_SWEPT_DTYPES = "float32,float64,complex64,complex128,float16"
_SWEPT_BATCHES = (1, 10, 100, 10_000, None)


def every_case(options: argparse.Namespace, device: str, place: str) -> list[Case]:
    combinations = itertools.product(
        pair_up(choose_trials(options.ops), choose_dtypes(options.dtypes or DTYPES)),
        _arrays(options.arrays, device) if options.arrays else [""],
        choose("layout", options.layout or "plain", LAYOUTS),
        _extents("number of rows", options.rows) or _DEFAULT,
        _extents("number of right-hand sides", options.rhs) or _DEFAULT,
        choose_numbers("size", options.sizes or SIZES),
    )
    cases = (
        Case(trial.name, dtype, n, m, k, layout, place, options.batch, arrays, options.errors or "nan")
        for (trial, dtype), arrays, layout, m, k, n in combinations
    )
    return list(dict.fromkeys(_possible(cases)))


def drawn_cases(options: argparse.Namespace, device: str, place: str) -> list[Case]:
    """Each option that is given narrows the draw."""
    pairs = pair_up(choose_trials(options.ops), choose_dtypes(options.dtypes or _SWEPT_DTYPES))
    installed = [name for name, kind in ARRAYS.items() if kind.runs_on(device) and kind.is_installed()]
    kinds = _arrays(options.arrays, device) if options.arrays else installed + [""] * (device == "gpu")
    layouts = choose("layout", options.layout or LAYOUTS, LAYOUTS)
    sizes = choose_numbers("size", options.sizes or "1-600")
    heights = _extents("number of rows", options.rows)
    widths = _extents("number of right-hand sides", options.rhs or "1-1000")
    source = random.Random(options.seed)

    def extent(values: Sequence[int]) -> int:
        """Every octave is as likely as any other."""
        return source.choices(values, [1 / value for value in values])[0]

    def draw() -> Case:
        trial, dtype = source.choice(pairs)
        rows = extent(heights) if heights else source.choice([None, extent(sizes)])
        case = Case(trial.name, dtype, extent(sizes), rows, extent(widths), source.choice(layouts), place)
        batch = options.batch or source.choice(_SWEPT_BATCHES)
        if not options.batch and batch and batch > full_batch(trial, case.shape, dtype, device):
            batch = None
        errors = options.errors or source.choice(ERRORS)
        return case._replace(matrices=batch, arrays=source.choice(kinds), errors=errors)

    # Far more draws than are needed, and yet an end if the options allow no case.
    return list(itertools.islice(_possible(draw() for _ in range(1000 * options.sweep)), options.sweep))


def _extents(what: str, given: Numbers | None) -> Sequence[int]:
    return [] if given is None else choose_numbers(what, given, LARGEST_EXTENT)


def _arrays(given: list[str], device: str) -> list[str]:
    possible = [name for name, kind in ARRAYS.items() if kind.runs_on(device)]
    return choose(f"kind of {device.upper()} array", given, possible)


def _possible(cases: Iterator[Case]) -> Iterator[Case]:
    """Leaves out the layouts that an operation or a kind of array lacks, and clears unused options."""
    found = False
    for case in cases:
        trial = case.trial
        applies = {"upper": trial.takes_upper, "broadcast": trial.has_axis("k")}.get(case.layout, True)
        if applies and (not case.arrays or ARRAYS[case.arrays].takes(case.layout)):
            found = True
            yield case._replace(
                rows=case.rows if trial.has_axis("m") else None,
                rhs=case.rhs if trial.has_axis("k") else None,
                errors=case.errors if trial.takes_errors else "nan",
            )
    if not found:
        raise UsageError("none of those operations and kinds of array has such a layout")
