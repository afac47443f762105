"""Gives each peer a process of its own, and has them take turns at each case."""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from tqdm import tqdm

import manymat

from .._tools.batches import full_batch, placeholders
from .._tools.compiler import Compiler
from .._tools.worker import Worker, WorkerError, one_line, thread_limit
from .floor import floor_ns
from .measure import check_peer, measure
from .peers import PEERS
from .records import OURS, Case, Record

_LONGEST_START_SECONDS = 180
_LONGEST_CASE_SECONDS = 120


class Contestants:
    """A peer that crashes, hangs or spoils its device loses that one case, and then starts afresh."""

    def __init__(self, names: Sequence[str], device: str, threads: int) -> None:
        self._device = device
        self._workers = {name: Worker(thread_limit(threads if device == "cpu" else 1)) for name in names}
        self._threads = ThreadPoolExecutor(len(names))
        self._starts = {name: self._threads.submit(self._start, name) for name in names}

    def unavailable(self) -> dict[str, str]:
        """Waits for all to load, and gives the reason for each that could not."""
        return {name: reason for name, start in self._starts.items() if (reason := start.result())}

    def compile_our_kernels(self, cases: Sequence[Case], compiler: Compiler) -> list[Future[bool]]:
        compiles = []
        for case in cases:
            trial = case.trial
            with contextlib.suppress(TypeError, ValueError, RuntimeError):  # the case itself will report it
                operands = placeholders(trial.operands, case.shape, case.dtype, self._full_batch(case))
                steps = manymat.explain(trial.function, *operands, **trial.call_options).steps
                compiles += [compiler.submit(step.source) for step in steps if step.source]
        return list(dict.fromkeys(compiles))

    def run(self, case: Case) -> Iterator[Record]:
        batch, floor = self._full_batch(case), None
        try:
            floor = self._workers[OURS].call(
                floor_ns, self._device, case, batch, timeout=_LONGEST_CASE_SECONDS
            )
        except WorkerError as error:
            tqdm.write(f"no floor for {case.title} n={case.n}: {one_line(str(error))}")
            self._workers[OURS].replace_unless_healthy(check_peer, OURS, self._device)
        for name in self._workers:
            if PEERS[name].can_do(case):
                yield self._measure(name, case, batch)._replace(floor_ns=floor)

    def drop(self, name: str) -> None:
        self._workers.pop(name).close()

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
        self._threads.shutdown()

    def _full_batch(self, case: Case) -> int:
        return case.matrices or full_batch(case.trial, case.shape, case.dtype, self._device)

    def _start(self, name: str) -> str | None:
        try:
            self._workers[name].call(check_peer, name, self._device, timeout=_LONGEST_START_SECONDS)
        except WorkerError as error:
            return one_line(str(error))
        return None

    def _measure(self, name: str, case: Case, batch: int) -> Record:
        if reason := self._starts[name].result():
            return Record(case, name, note=reason)
        worker = self._workers[name]
        try:
            return worker.call(measure, name, self._device, case, batch, timeout=_LONGEST_CASE_SECONDS)
        except WorkerError as error:
            worker.replace_unless_healthy(check_peer, name, self._device)
            return Record(case, name, note=one_line(str(error)))
