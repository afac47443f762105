"""Checks and times one peer on one case. Runs in that peer's own worker."""

import statistics
import time
from typing import NamedTuple

import numpy as np

from .._tools.batches import as_tuple, checked_entries, samples_at
from .._tools.worker import describe, one_line
from .peers import PEERS, open_peer
from .peers._peer import Bound, Peer
from .records import OURS, Case, Record

_CALL_SECONDS = 0.06  # a slow peer's batch is cut to about this
_LONGEST_CALL_SECONDS = 0.5
_REPEAT_SECONDS = 0.06
_MOST_REPEATS = 6


class Probe(NamedTuple):
    batch: int
    seconds: float
    residual: float


def median_seconds(bound: Bound, peer: Peer, first: float, least_repeats: int) -> float:
    repeats = min(_MOST_REPEATS, max(least_repeats, int(_REPEAT_SECONDS / first)))
    return statistics.median([first, *(call_seconds(bound, peer) for _ in range(repeats))])


def call_seconds(bound: Bound, peer: Peer) -> float:
    bound.restore()
    peer.synchronize()
    bound.run.drop_results()  # off the clock
    start = time.perf_counter()
    bound.run()
    peer.synchronize()
    return time.perf_counter() - start


def _library(peer_name: str, device: str, case: Case) -> Peer:
    return open_peer(case.arrays if case.arrays and peer_name == OURS else peer_name, device)


class Measurement:
    def __init__(self, peer_name: str, device: str, case: Case, full_batch: int) -> None:
        self._name, self._case, self._full = peer_name, case, full_batch
        self._peer = _library(peer_name, device, case)
        self._recipe = PEERS[peer_name].recipe(case)
        self._samples = self._operands = case.samples()
        if peer_name == OURS and case.layout == "upper":
            self._operands = [np.ascontiguousarray(x) for x in case.trial.to_upper(*self._samples)]
        self._bound: Bound | None = None
        self._note = ""
        self._least_repeats = 2 if device == "cpu" else 0  # there one call may be slowed by fresh pages
        # A small batch would run another kernel of ours, which would have to be compiled first.
        starts_full = peer_name == OURS and device == "gpu"
        self._first_batch = full_batch if starts_full else min(full_batch, 64 if max(case.shape) <= 32 else 8)

    def record(self) -> Record:
        previous, probe = None, self._probe(self._first_batch)
        while self._passes(probe) and (batch := self._larger_batch(previous, probe)):
            previous, probe = probe, self._probe_at_most(batch, probe.batch)
        if not self._passes(probe):
            note = f"wrong result: residual ratio {probe.residual:.3g}"
            return Record(self._case, self._name, probe.batch, None, probe.residual, note=note)
        assert self._bound
        ns = median_seconds(self._bound, self._peer, probe.seconds, self._least_repeats) / probe.batch * 1e9
        return Record(self._case, self._name, probe.batch, ns, probe.residual, note=self._note)

    def _passes(self, probe: Probe) -> bool:
        return probe.residual < self._case.trial.threshold

    def _larger_batch(self, previous: Probe | None, probe: Probe) -> int | None:
        # A batch too small to fill the GPU may be slow and yet gain from more matrices.
        gaining = not previous or probe.seconds / probe.batch < previous.seconds / previous.batch / 1.5
        long_enough = probe.seconds > (_LONGEST_CALL_SECONDS if gaining else _CALL_SECONDS) / 2
        if probe.batch == self._full or long_enough or self._note:
            return None
        return min(self._full, int(probe.batch * min(1024, max(3, _CALL_SECONDS / probe.seconds))))

    def _probe_at_most(self, batch: int, known_good: int) -> Probe:
        """Libraries run out of workspace, or refuse, at batch sizes that they do not document."""
        while batch > known_good and self._name != OURS:
            try:
                return self._probe(batch)
            except (RuntimeError, MemoryError) as error:
                self._peer.synchronize()  # raises if the device is beyond use
                self._note = one_line(f"refused a batch of {batch}: {describe(error)}")
            batch = max(known_good, batch // 4)
        return self._probe(batch)

    def _probe(self, batch: int) -> Probe:
        case = self._case
        self._bound = None  # frees the last batch first
        self._bound = self._peer.bind(self._recipe, self._operands, batch, case.layout)
        entries = checked_entries(batch, case.shape)
        on_device = as_tuple(self._bound.run())
        self._peer.synchronize()
        results = self._recipe.finish(*(self._peer.download(result, entries) for result in on_device))
        del on_device
        residual = case.trial.worst_ratio(case.dtype, samples_at(self._samples, entries), results)
        return Probe(batch, call_seconds(self._bound, self._peer), residual)


def measure(peer_name: str, device: str, case: Case, full_batch: int) -> Record:
    record = Measurement(peer_name, device, case, full_batch).record()
    _library(peer_name, device, case).release_memory()
    return record


def check_peer(peer_name: str, device: str) -> None:
    """Raises if the peer cannot be loaded, or if an earlier fault has spoilt its device."""
    open_peer(peer_name, device).synchronize()
