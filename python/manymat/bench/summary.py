"""The closing table: for each case, manymat against the best peer and the floor."""

import math
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from .records import OURS, Case, Record


@dataclass
class Comparison:
    case: Case
    records: dict[str, Record] = field(default_factory=dict)

    @property
    def ours(self) -> float | None:
        return self.records[OURS].ns if OURS in self.records else None

    @property
    def best_peer(self) -> tuple[float, str] | None:
        times = [(record.ns, name) for name, record in self.records.items() if record.ns and name != OURS]
        return min(times, default=None)

    @property
    def floor(self) -> float | None:
        return min((record.floor_ns for record in self.records.values() if record.floor_ns), default=None)

    @property
    def speedup(self) -> float | None:
        return self.best_peer[0] / self.ours if self.ours and self.best_peer else None

    @property
    def over_floor(self) -> float | None:
        return self.ours / self.floor if self.ours and self.floor else None


def compare(records: Iterable[Record]) -> list[Comparison]:
    """Of two records of the same peer and case, the later counts."""
    comparisons: dict[Case, Comparison] = {}
    for record in records:
        comparisons.setdefault(record.case, Comparison(record.case)).records[record.peer] = record
    return list(comparisons.values())


def worst_first(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Failures, then by the speed over the best peer, and where no peer ran by the time over the floor."""
    return sorted(
        comparisons,
        key=lambda each: (each.ours is not None, each.speedup or math.inf, -(each.over_floor or 0)),
    )


def number(value: float | None, unit: str = "") -> str:
    return "-" if value is None else f"{value:,.0f}{unit}" if value >= 99.95 else f"{value:#.3g}{unit}"


def _row(each: Comparison) -> list[str]:
    ours = each.records.get(OURS)
    peer_ns, peer = each.best_peer or (None, "-")
    return [
        each.case.title,
        str(each.case.n),
        "failed" if ours and ours.ns is None else number(each.ours),
        f"{ours.residual:.2g}" if ours and ours.residual is not None else "-",
        peer,
        number(peer_ns),
        number(each.speedup, "x"),
        number(each.floor),
        number(each.over_floor, "x"),
    ]


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _failures(comparisons: Sequence[Comparison]) -> Iterator[str]:
    """A peer that never ran, for one reason, gets one line."""
    records = [record for each in comparisons for record in each.records.values()]
    for peer in dict.fromkeys(record.peer for record in records):
        own = [record for record in records if record.peer == peer]
        failed = [record for record in own if record.ns is None]
        if len(failed) == len(own) > 1 and len({record.note for record in failed}) == 1:
            yield f"failed: {peer}, which cannot run here: {failed[0].note}"
        else:
            yield from (f"failed: {peer}, {r.case.title}, n={r.case.n}: {r.note}" for r in failed)


def summarise(comparisons: Sequence[Comparison]) -> str:
    header = ["case", "n", "manymat", "residual", "best peer", "its time", "speed-up", "floor", "over floor"]
    lines = []
    for device in dict.fromkeys(each.case.device for each in comparisons):
        here = [each for each in comparisons if each.case.device == device]
        lines += ["", f"Nanoseconds per matrix on {device or 'an unnamed device'}"]
        lines += _aligned([header, *map(_row, here)])
        for meaning, ratios in (
            ("the best peer's speed", [each.speedup for each in here if each.speedup]),
            ("the floor's time", [each.over_floor for each in here if each.over_floor]),
        ):
            if ratios:
                mean = number(statistics.geometric_mean(ratios))
                lines.append(f"manymat: {mean} times {meaning} (geometric mean of {len(ratios)} cases)")
        lines += _failures(here)
    return "\n".join(lines)
