"""The functions of numpy.linalg that manymat has, with NumPy's signatures and manymat's arithmetic."""

import numpy as np

from .calls import call as call_in_own_precision
from .calls import each


def call(name, *operands, **options):
    """NumPy computes in double precision, and gives results the subclass of the last operand."""
    result = call_in_own_precision(name, *operands, precision="double", **options)
    kind = type(operands[-1]) if isinstance(operands[-1], np.ndarray) else np.ndarray
    return each(lambda x: x.view(kind) if x.ndim >= 2 else x, result)


def _unchanged(name):
    return lambda *operands, **options: call(name, *operands, **options)


def _with_uplo(name):
    return lambda a, UPLO="L": call(name, a, UPLO=UPLO)


def _qr(a, mode="reduced"):
    return call("qr", a, mode=mode)


def _svd(a, full_matrices=True, compute_uv=True, hermitian=False):
    return call("svd", a, full_matrices=full_matrices) if compute_uv else call("svdvals", a)


def _cond(x, p=None):
    if p in (None, 2):
        return call("cond", x)
    if p == -2:
        return np.where(np.asarray(x).any(axis=(-2, -1)), 1 / call("cond", x), np.inf)[()]
    x = np.asarray(x)
    inverse, status = call_in_own_precision("inv", x, precision="double", errors="status")
    product = np.linalg.matrix_norm(x, ord=p) * np.linalg.matrix_norm(inverse, ord=p)
    return np.where(status > 0, np.inf, product)[()]


def _refuse_both(**tolerances):
    if all(value is not None for value in tolerances.values()):
        raise ValueError("`{}` and `{}` can't be both set.".format(*tolerances))


def _pinv(a, rcond=None, hermitian=False, *, rtol=None):
    _refuse_both(rtol=rtol, rcond=rcond)
    return call("pinv", a, rtol=rtol if rcond is None else rcond)


def _rounding(a):
    """The eps of NumPy's default tolerances is that of the type stored."""
    return np.finfo(np.result_type(np.asarray(a), 1.0)).eps


def _matrix_rank(a, tol=None, hermitian=False, *, rtol=None):
    _refuse_both(tol=tol, rtol=rtol)
    a = np.atleast_2d(a)
    if tol is not None:
        rtol = tol / call("svdvals", a)[..., 0]
    return call("matrix_rank", a, rtol=max(a.shape[-2:]) * _rounding(a) if rtol is None else rtol)


def _lstsq(a, b, rcond=None):
    m, n = np.shape(a)
    if rcond is None or rcond < 0:
        rcond = _rounding(a) * (max(m, n) if rcond is None else 0.5)
    x, rank = call("lstsq", a, b, rtol=rcond)
    squares = abs(np.asarray(b) - np.asarray(a) @ np.asarray(x)) ** 2
    residuals = np.atleast_1d(squares.sum(axis=0)) if rank == n < m else np.empty(0, squares.dtype)
    return x, residuals.view(type(x)), rank, call("svdvals", a)


FUNCTIONS = {
    **{
        name: _unchanged(name)
        for name in ("cholesky", "det", "eig", "eigvals", "inv", "matmul", "slogdet", "solve", "svdvals")
    },
    "eigh": _with_uplo("eigh"),
    "eigvalsh": _with_uplo("eigvalsh"),
    "qr": _qr,
    "svd": _svd,
    "cond": _cond,
    "pinv": _pinv,
    "matrix_rank": _matrix_rank,
    "lstsq": _lstsq,
}
