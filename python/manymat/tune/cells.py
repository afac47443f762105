"""Which rows of the table are still to be measured, and their candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

import manymat

from .. import tuning
from .._tools.batches import full_batch, placeholders
from .._tools.compiler import Source
from ..device_array import DeviceArray
from ..trials import Shape, Trial, all_trials

_MOST_MATRICES = {"one": 1, "several": 8, "few": 64}

# From this order, the candidates that the cost rule ranks low take seconds each.
_SHORT_SWEEP_ORDER = 1024

# The cost rule lists each route's best first: the chip, panels and the vendor.
_ONE_OF_EACH_ROUTE = 3


class Key(NamedTuple):
    program: str
    dtype: str
    m: int
    n: int
    k: int
    regime: str

    @staticmethod
    def of(step_or_row: Any) -> "Key":
        return Key(*(getattr(step_or_row, name) for name in Key._fields))

    def __str__(self) -> str:
        return f"{self.program} {self.dtype} m={self.m} n={self.n} k={self.k} {self.regime}"


class Problem(NamedTuple):
    """The inputs that a shape's regimes and candidates share. The trial goes by name, to be pickled."""

    trial_name: str
    dtype: str
    shape: Shape
    largest_batch: int

    @property
    def trial(self) -> Trial:
        return all_trials()[self.trial_name]


class Call(NamedTuple):
    problem: Problem
    batch: int
    mixed: bool

    def steps(self) -> Sequence[Any]:
        trial = self.problem.trial
        operands = placeholders(trial.operands, self.problem.shape, self.problem.dtype, self.batch)
        options = trial.call_options
        if self.mixed:
            options["sizes"] = DeviceArray.placeholder((self.batch,), np.dtype(np.int32), None)
        return manymat.explain(trial.function, *operands, **options).steps


class Candidate(NamedTuple):
    rank: int  # in the cost rule's order, from 0
    choice: tuning.Choice
    source: Source | None


@dataclass(frozen=True)
class Cell:
    key: Key
    call: Call
    choices: Sequence[tuning.Choice]

    def candidates(self) -> list[Candidate]:
        return [Candidate(rank, choice, self._source(choice)) for rank, choice in enumerate(self.choices)]

    def _source(self, choice: tuning.Choice) -> Source | None:
        with tuning.forced(choice):
            source: Source | None = self.call.steps()[0].source
        return source


def problems(
    pairs: Sequence[tuple[Trial, str]], sizes: Sequence[int], batch: int | None
) -> Iterator[Problem]:
    for trial, dtype in pairs:
        for n in sizes:
            for shape in dict.fromkeys([trial.shape(n), *trial.also_tuned(n)]):
                yield Problem(trial.name, dtype, shape, batch or full_batch(trial, shape, dtype))


def find_cell(problem: Problem, regime: str, most_candidates: int) -> Cell | None:
    """None if no call of this problem runs as a single step in that regime."""
    if regime == "mixed" and not problem.trial.takes_sizes:
        return None
    batch = min(problem.largest_batch, _MOST_MATRICES.get(regime, problem.largest_batch))
    if regime != "full":  # a sweep's time goes into compiling, and full batches gain the most from it
        most_candidates = min(most_candidates, max(_ONE_OF_EACH_ROUTE, most_candidates // 2))
    if problem.shape.n >= _SHORT_SWEEP_ORDER:
        most_candidates = min(most_candidates, 2)
    while batch:
        call = Call(problem, batch, regime == "mixed")
        steps = call.steps()
        # With mixed sizes the first step takes the largest, and a forced choice takes all.
        is_one_cell = regime == "mixed" or len(set(map(Key.of, steps))) == 1
        if is_one_cell and steps[0].regime == regime:
            return Cell(Key.of(steps[0]), call, steps[0].candidates[:most_candidates])
        batch = batch // 2 if regime == "few" else 0  # a small card is filled by fewer matrices
    return None
