"""What is measured, what came of it, and its form in a CSV file."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from .._tools.selection import UsageError
from ..trials import Array, Shape, Trial, all_trials
from ..trials._dtypes import SHORT_NAMES

OURS = "manymat"
_USUAL = ("plain", "", "nan")


class Case(NamedTuple):
    op: str
    dtype: str
    n: int
    rows: int | None  # None for the operation's default, as with rhs
    rhs: int | None
    layout: str
    device: str  # its name
    matrices: int | None = None  # None for a full batch
    arrays: str = ""  # the kind that manymat is given; by default NumPy's, or on a GPU its own
    errors: str = "nan"

    @property
    def trial(self) -> Trial:
        return all_trials()[self.op]

    @property
    def shape(self) -> Shape:
        return self.trial.shape(self.n, self.rows, self.rhs)

    @property
    def title(self) -> str:
        """Everything but the size and the device."""
        counts = {"rows": self.rows, "rhs": self.rhs, "batch": self.matrices}
        words = [self.op, self.dtype, *(f"{name}={count}" for name, count in counts.items() if count)]
        return " ".join(words + [w for w in (self.layout, self.arrays, self.errors) if w not in _USUAL])

    def samples(self) -> list[Array]:
        """In a broadcast, the right-hand sides share one matrix."""
        samples = self.trial.samples(self.shape, self.dtype)
        shared = [self.layout == "broadcast" and "k" not in slot.axes for slot in self.trial.operands]
        return [sample[:1] if one else sample for sample, one in zip(samples, shared, strict=True)]


class Record(NamedTuple):
    case: Case
    peer: str
    batch: int | None = None
    ns: float | None = None  # per matrix; None if the peer failed
    residual: float | None = None
    floor_ns: float | None = None
    note: str = ""

    def row(self) -> list[object]:
        status = "failed" if self.ns is None else "ok"
        return [*self.case, self.peer, self.batch, self.ns, self.residual, self.floor_ns, status, self.note]


COLUMNS = (*Case._fields, "peer", "batch", "ns_per_matrix", "residual", "floor_ns", "status", "note")


def read_records(paths: Iterable[Path]) -> list[Record]:
    """Needs only the columns op, dtype, n, peer and ns_per_matrix."""
    records = []
    for path in paths:
        try:
            with path.open(newline="") as file:
                records += [_parse(row) for row in csv.DictReader(file)]
        except KeyError as column:
            raise UsageError(f"{path} is not a benchmark's CSV file: it has no column {column}") from None
        except (OSError, ValueError, TypeError, csv.Error) as error:
            raise UsageError(f"cannot read {path}: {error}") from None
    if not records:
        raise UsageError("there are no results in those files")
    # A file that names no device is taken to be from the same one as the others.
    device = next((record.case.device for record in records if record.case.device), "")
    return [r if r.case.device else r._replace(case=r.case._replace(device=device)) for r in records]


def _parse(row: dict[str, str]) -> Record:
    counts = "rows", "rhs", "matrices", "batch"
    rows, rhs, matrices, batch = (int(row[name]) if row.get(name) else None for name in counts)
    residual, floor_ns = (float(row[name]) if row.get(name) else None for name in ("residual", "floor_ns"))
    ns = float(row["ns_per_matrix"]) if row["ns_per_matrix"] else None
    dtype = SHORT_NAMES.get(row["dtype"], row["dtype"])
    layout, arrays, errors = map(row.get, ("layout", "arrays", "errors"), _USUAL)
    device = row.get("device", "")
    case = Case(row["op"], dtype, int(row["n"]), rows, rhs, layout, device, matrices, arrays, errors)
    return Record(case, row["peer"], batch, ns, residual, floor_ns, row.get("note", ""))
