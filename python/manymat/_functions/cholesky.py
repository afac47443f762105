"""The Cholesky factor, and what is done with it."""

from typing import Any

from .._calls import INDEFINITE, Array, Errors, Operation, Precision, flag
from .._core import DOWNDATE, UPPER

_CHOLESKY = Operation("cholesky", cause=INDEFINITE)
_SOLVE = Operation("cholesky_solve")
_INVERSE = Operation("cholesky_inverse")
_UPDATE = Operation("cholesky_update", cause=f"has an update that {INDEFINITE}")


def cholesky(
    a: Array,
    *,
    upper: bool = False,
    out: Array = None,
    sizes: Array = None,
    errors: Errors = "raise",
    precision: Precision = None,
) -> Any:
    """L with A = L Lᴴ, or with `upper` U with A = Uᴴ U. Reads only that triangle, and zeroes the other."""
    flags = flag("cholesky", "upper", upper, UPPER)
    return _CHOLESKY.call((a,), flags, out, sizes, errors, precision)


def cholesky_solve(
    factor: Array,
    b: Array,
    *,
    upper: bool = False,
    out: Array = None,
    sizes: Array = None,
    errors: Errors = "raise",
    precision: Precision = None,
) -> Any:
    """Solves A x = b from A's Cholesky factor. `b` is (n,) or (..., n, k)."""
    flags = flag("cholesky_solve", "upper", upper, UPPER)
    return _SOLVE.call((factor, b), flags, out, sizes, errors, precision)


def cholesky_inverse(
    factor: Array,
    *,
    upper: bool = False,
    out: Array = None,
    errors: Errors = "raise",
    precision: Precision = None,
) -> Any:
    """A⁻¹ from A's Cholesky factor, exactly Hermitian."""
    flags = flag("cholesky_inverse", "upper", upper, UPPER)
    return _INVERSE.call((factor,), flags, out, None, errors, precision)


def cholesky_update(
    factor: Array,
    v: Array,
    *,
    upper: bool = False,
    downdate: bool = False,
    out: Array = None,
    errors: Errors = "raise",
    precision: Precision = None,
) -> Any:
    """From A's Cholesky factor, that of A + V Vᴴ, or with `downdate` A - V Vᴴ. `v` is (n,) or (..., n, k)."""
    flags = flag("cholesky_update", "upper", upper, UPPER)
    flags |= flag("cholesky_update", "downdate", downdate, DOWNDATE)
    return _UPDATE.call((factor, v), flags, out, None, errors, precision)
