"""Choices of GPU kernel, and the tables that hold them."""

import contextlib
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from . import _core
from ._core import user_table_path

__all__ = ["Choice", "Row", "forced", "merge_into_table", "precompile", "read_table", "user_table_path"]

# In the order of the C++ enumerations.
REGIMES = ("full", "few", "mixed", "one", "several")
ROUTES = ("registers", "memory", "vendor")
METHODS = ("usual", "board", "jacobi", "blocked")


class Choice(NamedTuple):
    """A team of p x q threads for each matrix, and `teams` of them in a block."""

    route: str
    p: int
    q: int
    teams: int
    method: str
    panel: int = 0
    span: int = 0

    @classmethod
    def from_numbers(cls, numbers: tuple[int, ...]) -> "Choice":
        route, p, q, teams, method, panel, span = numbers
        return cls(ROUTES[route], p, q, teams, METHODS[method], panel, span)

    def numbers(self) -> tuple[int, ...]:
        route, method = ROUTES.index(self.route), METHODS.index(self.method)
        return route, self.p, self.q, self.teams, method, self.panel, self.span

    def __str__(self) -> str:
        return _core.describe_choice(self.numbers())


class Row(NamedTuple):
    program: str
    dtype: str
    m: int
    n: int
    k: int
    regime: str
    choice: Choice
    ns: float


@contextlib.contextmanager
def forced(choice: Choice) -> Iterator[None]:
    """This thread's GPU calls use `choice`, whatever the tables say."""
    previous = _core.force(choice.numbers())
    try:
        yield
    finally:
        _core.force(previous)


def precompile(source: tuple[str, str], arch: int) -> bool:
    """Puts a step's kernel in the disk cache, and says whether it had to compile."""
    return _core.precompile(*source, arch)


def read_table(path: str | PathLike[str]) -> list[Row]:
    try:
        rows = _core.parse_table(Path(path).read_bytes())
    except RuntimeError as error:
        raise RuntimeError(f"{path}: {error}") from None
    return [Row(*row[:5], REGIMES[row[5]], Choice.from_numbers(row[6]), row[7]) for row in rows]


def merge_into_table(path: str | PathLike[str], rows: Iterable[Row]) -> None:
    """Replaces the rows with the same keys and keeps the rest, safely beside other writers."""
    _core.merge_into_table(
        path, [(*row[:5], REGIMES.index(row.regime), row.choice.numbers(), row.ns) for row in rows]
    )
