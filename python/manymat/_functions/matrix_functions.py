"""Functions of a matrix. Those whose names end in h take Hermitian input, and read its lower triangle."""

from numbers import Real
from typing import Any, NamedTuple

from .._calls import Array, Errors, Operation, Precision, flag
from .._core import PROPER
from .least_squares import tolerance


class PolarResult(NamedTuple):
    unitary: Array
    positive: Array


_INDEFINITE = "is outside the domain: it has a negative eigenvalue"
_SINGULAR = 'or is singular to working precision, where precision="double" may help'

_MATRIX_EXP = Operation("matrix_exp")
_SQRTMH = Operation("sqrtmh", outside=_INDEFINITE)
_LOGMH = Operation("logmh", outside=f"{_INDEFINITE}, {_SINGULAR}")
_EXPMH = Operation("expmh", outside="is outside the domain: an eigenvalue is too large for its type")
_POWMH = Operation("powmh", outside=f"{_INDEFINITE}, {_SINGULAR}, as may rtol")
_POLAR = Operation("polar", PolarResult)


def matrix_exp(a: Array, *, out: Array = None, errors: Errors = "raise", precision: Precision = None) -> Any:
    """The exponential of a general matrix. Each is scaled and squared as often as it needs."""
    return _MATRIX_EXP.call((a,), 0, out, None, errors, precision)


def sqrtmh(a: Array, *, out: Array = None, errors: Errors = "raise", precision: Precision = None) -> Any:
    """The positive semidefinite square root. Eigenvalues that are negative only by rounding count as zero."""
    return _SQRTMH.call((a,), 0, out, None, errors, precision)


def logmh(a: Array, *, out: Array = None, errors: Errors = "raise", precision: Precision = None) -> Any:
    """The Hermitian logarithm of a positive definite matrix."""
    return _LOGMH.call((a,), 0, out, None, errors, precision)


def expmh(a: Array, *, out: Array = None, errors: Errors = "raise", precision: Precision = None) -> Any:
    """The exponential of a Hermitian matrix."""
    return _EXPMH.call((a,), 0, out, None, errors, precision)


def powmh(
    a: Array,
    p: Any,
    *,
    rtol: float | None = None,
    out: Array = None,
    errors: Errors = "raise",
    precision: Precision = None,
) -> Any:
    """A positive semidefinite matrix to the power `p`, which is a number or has one for each matrix.

    Eigenvalues up to `rtol` times the largest map to zero. Without it, a negative power needs full rank.
    """
    each, shared = tolerance("powmh", rtol)
    if each:
        raise TypeError(f"powmh: rtol is a {type(rtol).__name__}, but needs a number")
    if isinstance(p, Real):
        return _POWMH.call((a,), 0, out, None, errors, precision, shared, float(p))
    return _POWMH.call((a, p), 0, out, None, errors, precision, shared)


def polar(a: Array, *, proper: bool = False, errors: Errors = "raise", precision: Precision = None) -> Any:
    """A = unitary @ positive for m x n input, where `positive` is n x n.

    With `proper`, for real square input, `unitary` is the nearest rotation, and `positive` may have one
    negative eigenvalue.
    """
    return _POLAR.call((a,), flag("polar", "proper", proper, PROPER), None, None, errors, precision)
