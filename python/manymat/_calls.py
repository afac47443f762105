"""An operation, and the rarer paths of a call. The usual path is all in C++."""

import sys
from collections.abc import Callable
from typing import Any, Literal, NoReturn, TypeAlias

import numpy as np

from . import _core
from ._adapters import ADAPTERS, Adapter, adapter_of
from ._adapters.numpy import NUMPY
from ._cleaning import clean
from ._errors import NOT_FINITE, explain_failure

Array: TypeAlias = Any
Errors: TypeAlias = Literal["raise", "nan", "status"]
Precision: TypeAlias = Literal["double"] | None

SINGULAR = "is singular: pivot or diagonal entry {k} is zero"
INDEFINITE = "is not positive definite: its leading minor of order {k} is not"
OUTSIDE = "is outside the domain, or has a size, pivot or rtol that is out of range"

_NDARRAY = np.ndarray
_OPERATIONS: dict[str, "Operation"] = {}


class Operation:
    """`result` names several results. `cause` says what a status k > 0 means, and `outside` what -3 does."""

    def __init__(
        self,
        key: str,
        result: Callable[..., Any] | None = None,
        cause: str = SINGULAR,
        outside: str = OUTSIDE,
    ) -> None:
        self.key = key
        self.result = result
        self._cause = cause
        self._outside = outside
        self.entry = _core.Entry(key, ADAPTERS, self)
        self._call = self.entry.call
        _OPERATIONS[key] = self

    def call(
        self,
        operands: tuple[Any, ...],
        flags: int,
        out: Any,
        sizes: Any,
        errors: str,
        precision: str | None,
        alpha: complex = 1 + 0j,  # C++ is slow to convert a float
        beta: complex = 0j,
    ) -> Any:
        # torch.compile reads Python, and cannot follow a call into C++.
        torch = None if type(operands[0]) is _NDARRAY else sys.modules.get("torch")
        if torch is not None and torch.compiler.is_dynamo_compiling():
            from ._frameworks.torch.compiling import call_in_graph

            return call_in_graph(self, operands, flags, out, sizes, errors, precision, alpha, beta)
        return self._call(operands, flags, out, sizes, errors, precision, alpha, beta)

    def call_cleaned(self, operands: tuple[Any, ...], flags: int, out: Any, sizes: Any, *options: Any) -> Any:
        """Calls again with arrays that C++ can read, or says what is wrong with these."""
        named = dict(zip(self.entry.input_names, operands, strict=False))
        optional = {name: value for name, value in (("sizes", sizes), ("out", out)) if value is not None}
        arrays = clean(self.entry.name, named | optional)
        operands, target = tuple(arrays[name] for name in named), arrays.get("out")
        adapter = adapter_of(operands[0], self.key) or NUMPY
        if any(map(adapter.is_deferred, arrays.values())):
            from ._frameworks import route

            return route.call(self, adapter, operands, flags, target, arrays.get("sizes"), *options)
        result = self._call(operands, flags, target, arrays.get("sizes"), *options)
        if target is out or result is None:
            return result
        if not np.may_share_memory(out, target):  # it was not aligned
            out[...] = target
        return (out, result[1]) if isinstance(result, tuple) else out

    def raise_if_failed(self, adapter: Adapter, status: Array, flags: int) -> None:
        if ((status != 0) & (status != NOT_FINITE)).any():
            self.raise_failure(adapter, status, flags)

    def raise_failure(self, adapter: Adapter, status: Array, flags: int) -> NoReturn:
        cause = INDEFINITE if flags & _core.POSITIVE else self._cause
        error = adapter.error(
            explain_failure(self.entry.name, adapter.to_numpy(status), cause, self._outside)
        )
        error.status = status
        raise error


def operation_named(key: str) -> Operation:
    """Also one that only the derivative rules call."""
    return _OPERATIONS.get(key) or Operation(key)


def flag(function: str, name: str, value: object, bit: int) -> int:
    """`bit` if the option is true. Text such as "L" would count as true, so only booleans are taken."""
    if value is False:
        return 0
    if value is True:
        return bit
    if isinstance(value, np.bool_ | int) and value in (0, 1):
        return bit if value else 0
    raise TypeError(f"{function}: {name} is {value!r}, but needs True or False")


def choose(function: str, name: str, value: object, choices: dict[str, Any]) -> Any:
    if isinstance(value, str) and value in choices:
        return choices[value]
    raise ValueError(f"{function}: {name} is {value!r}, but needs {' or '.join(map(repr, choices))}")
