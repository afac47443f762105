"""The functions that decide a rank. `rtol` is a number, or an array with one for each matrix."""

from numbers import Real
from typing import Any, NamedTuple

from .._calls import Array, Errors, Operation, Precision


class LstsqResult(NamedTuple):
    solution: Array
    rank: Array


_LSTSQ = Operation("lstsq", LstsqResult)
_PINV = Operation("pinv")
_MATRIX_RANK = Operation("matrix_rank")

_DEFAULT = -1.0


def lstsq(
    a: Array, b: Array, *, rtol: Any = None, errors: Errors = "raise", precision: Precision = None
) -> Any:
    """The x of least norm that minimises ‖b - A x‖, and A's rank.

    Singular values up to `rtol` times the largest count as zero.
    The default is max(min(m, n), √max(m, n))·eps.
    """
    each, shared = tolerance("lstsq", rtol)
    return _LSTSQ.call((a, b, *each), 0, None, None, errors, precision, shared)


def pinv(
    a: Array, *, rtol: Any = None, out: Array = None, errors: Errors = "raise", precision: Precision = None
) -> Any:
    """The pseudo-inverse. Singular values up to `rtol` times the largest count as zero: max(m, n)·eps."""
    each, shared = tolerance("pinv", rtol)
    return _PINV.call((a, *each), 0, out, None, errors, precision, shared)


def matrix_rank(
    a: Array, *, rtol: Any = None, out: Array = None, errors: Errors = "raise", precision: Precision = None
) -> Any:
    """How many singular values exceed `rtol` times the largest, which is max(m, n)·eps by default."""
    each, shared = tolerance("matrix_rank", rtol)
    return _MATRIX_RANK.call((a, *each), 0, out, None, errors, precision, shared)


def tolerance(function: str, rtol: Any) -> tuple[tuple[Array, ...], float]:
    """An array is one more operand, and a number is passed by value."""
    if rtol is None:
        return (), _DEFAULT
    if not isinstance(rtol, Real):
        return (rtol,), _DEFAULT
    if not float(rtol) >= 0:
        raise ValueError(f"{function}: rtol is {rtol!r}, but needs a number that is not negative")
    return (), float(rtol)
