"""Measures cells one after another, while their kernels are compiled ahead."""

import concurrent.futures
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from .. import tuning
from .._tools.compiler import Compiler
from .._tools.csv_log import CsvLog
from .._tools.worker import Worker, WorkerError, describe, one_line
from .cells import Candidate, Cell, Key
from .timing import check_device, time_candidate

LOG_COLUMNS = (
    *Key._fields,
    "op",
    "batch",
    "rank",
    *tuning.Choice._fields,
    "ns",
    "residual",
    "verdict",
    "detail",
)

_LONGEST_TIMING_SECONDS = 60
_CELLS_COMPILED_AHEAD = 200  # keeps every core busy, yet cannot push its own kernels out of the disk cache


class OutOfTimeError(Exception):
    pass


class Outcome(NamedTuple):
    candidate: Candidate
    verdict: str  # ok, wrong, compile failed or launch failed
    ns: float | None = None
    residual: float | None = None
    detail: str = ""


class Sweep:
    def __init__(self, table: Path, log: CsvLog, deadline: float) -> None:
        self._table, self._log, self._deadline = table, log, deadline
        self.tuned_cells = 0
        self.failed_cells = 0
        self.failed_candidates = 0
        self._cost_rule_ratios: list[float] = []

    def run(self, cells: Sequence[Cell], compiler: Compiler, timer: Worker) -> None:
        with tqdm(total=len(cells), unit="cell", disable=None) as progress:
            for cell, candidates in self._compiling_ahead(cells, compiler):
                progress.set_description(str(cell.key))
                self._record(cell, [self._try(cell, each, compiler, timer) for each in candidates])
                progress.update()

    def cost_rule_ratio(self) -> float | None:
        """The first candidate's time over the best one's, as a geometric mean."""
        return statistics.geometric_mean(self._cost_rule_ratios) if self._cost_rule_ratios else None

    def _compiling_ahead(
        self, cells: Sequence[Cell], compiler: Compiler
    ) -> Iterator[tuple[Cell, list[Candidate]]]:
        waiting = []
        for cell in cells:
            self._seconds_left()
            try:
                candidates = cell.candidates()
            except (ValueError, RuntimeError) as error:
                tqdm.write(f"{cell.key}: {one_line(describe(error))}")
                candidates = []
            for candidate in candidates:
                if candidate.source:
                    compiler.submit(candidate.source)
            waiting.append((cell, candidates))
            if len(waiting) > _CELLS_COMPILED_AHEAD:
                yield waiting.pop(0)
        yield from waiting

    def _seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTimeError
        return min(left, 3600)

    def _try(self, cell: Cell, candidate: Candidate, compiler: Compiler, timer: Worker) -> Outcome:
        if candidate.source:
            compiled = compiler.submit(candidate.source)
            while not compiled.done():
                concurrent.futures.wait([compiled], self._seconds_left())
            if error := compiled.exception():
                return Outcome(candidate, "compile failed", detail=one_line(describe(error)))
        try:
            timeout = min(_LONGEST_TIMING_SECONDS, self._seconds_left())
            ns, residual = timer.call(time_candidate, cell.call, candidate.choice, timeout=timeout)
        except WorkerError as error:
            self._seconds_left()  # the time limit is not the candidate's fault
            timer.replace_unless_healthy(check_device)
            return Outcome(candidate, "launch failed", detail=one_line(str(error)))
        if ns is None:
            return Outcome(candidate, "wrong", None, residual, f"residual ratio {residual:.3g}")
        return Outcome(candidate, "ok", ns, residual)

    def _record(self, cell: Cell, outcomes: list[Outcome]) -> None:
        times = {candidate.rank: ns for candidate, _, ns, *_ in outcomes if ns is not None}
        if times:
            best = min(times, key=times.__getitem__)
            tuning.merge_into_table(self._table, [tuning.Row(*cell.key, cell.choices[best], times[best])])
            self.tuned_cells += 1
            if 0 in times:
                self._cost_rule_ratios.append(times[0] / times[best])
        else:
            self.failed_cells += 1

        for (rank, choice, _), verdict, ns, residual, detail in outcomes:
            call = cell.call.problem.trial_name, cell.call.batch
            self._log.write([*cell.key, *call, rank, *choice, ns, residual, verdict, detail])
            if ns is None:
                self.failed_candidates += 1
                tqdm.write(f"{cell.key}: {choice}: {verdict}: {detail}")
