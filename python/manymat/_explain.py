"""What a call would run."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import _core
from .tuning import REGIMES, Choice


@dataclass(frozen=True)
class Step:
    """One kernel. On the GPU the extents are its bucket's; the fields after them are only for the GPU."""

    description: str
    program: str
    dtype: str
    m: int
    n: int
    k: int
    regime: str = ""
    choice: Any = None
    origin: str = ""
    candidates: tuple[Choice, ...] = field(default=(), repr=False)
    source: tuple[str, str] | None = field(default=None, repr=False)
    vendor_source: tuple[str, str] | None = field(default=None, repr=False)  # if cuSOLVER's route is taken


@dataclass(frozen=True)
class Explanation:
    kernel: str
    workspace_bytes: int
    steps: tuple[Step, ...] = field(repr=False)

    @property
    def may_wait(self) -> bool:
        """Whether the host may wait for the GPU whatever `errors=` says. Such a call cannot be captured."""
        return "may wait" in self.kernel


def explain(function: Callable[..., Any], /, *args: Any, **options: Any) -> Explanation:
    """The kernels and workspace that `function(*args, **options)` would use. Runs and compiles nothing."""
    inner = function.func if isinstance(function, functools.partial) else function
    if not getattr(inner, "__module__", "").startswith("manymat._functions"):
        raise TypeError(f"explain: function is {function!r}, but needs an operation such as manymat.cholesky")
    return explanation_of(lambda: function(*args, **options))


def explanation_of(call: Callable[[], object]) -> Explanation:
    """`call` must make just one call of an operation, and do nothing with the result."""
    kernel, workspace_bytes, steps = _core.explain(call)
    return Explanation(kernel, workspace_bytes, tuple(map(_step, steps)))


def _step(items: tuple[Any, ...]) -> Step:
    common, gpu = items[:6], items[6:]
    if not gpu:
        return Step(*common)
    regime, choice, origin, candidates, *sources = gpu
    rest: tuple[Any, ...] = (
        REGIMES[regime],
        Choice.from_numbers(choice),
        origin,
        tuple(map(Choice.from_numbers, candidates)),
        *sources,
    )
    return Step(*(*common, *rest))
