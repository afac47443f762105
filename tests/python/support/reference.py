"""Plain NumPy in a higher precision, whose wider exponent also keeps residuals from overflowing."""

import numpy as np
import pytest
import scipy.linalg

from .arrays import adjoint, diagonal

assert np.finfo(np.longdouble).nmant > 52, "residuals of 64-bit results need an extended long double"

_WIDER = {"float64": np.longdouble, "complex128": np.clongdouble, "complex64": np.complex128}


def widen(a):
    return a.astype(_WIDER.get(a.dtype.name, np.float64))


def hermitian_from_lower(a):
    below = np.tril(a, -1)
    return below + adjoint(below) + diagonal(a).real[..., None] * np.eye(a.shape[-1])


def _flatten(a):
    return a.reshape(int(np.prod(a.shape[:-2])), *a.shape[-2:]).copy()


def _swap_rows(stack, row, others):
    each = np.arange(len(stack))
    stack[each, row], stack[each, others] = stack[each, others], stack[each, row].copy()


def lu_factor(a):
    """Gaussian elimination with partial pivoting of invertible matrices, in the precision of `a`."""
    lu = _flatten(a)
    pivots = np.empty(lu.shape[:-1], np.int32)
    for j in range(a.shape[-1]):
        pivots[:, j] = j + abs(lu[:, j:, j]).argmax(axis=1)
        _swap_rows(lu, j, pivots[:, j])
        lu[:, j + 1 :, j] /= lu[:, j, j, None]
        lu[:, j + 1 :, j + 1 :] -= lu[:, j + 1 :, j, None] * lu[:, None, j, j + 1 :]
    return lu.reshape(a.shape), pivots.reshape(a.shape[:-1])


def lu_product(lu, pivots):
    """The matrix that has these factors."""
    m, rank = lu.shape[-2], pivots.shape[-1]
    product = (np.tril(lu, -1)[..., :rank] + np.eye(m, rank)) @ np.triu(lu)[..., :rank, :]
    batch = np.broadcast_shapes(lu.shape[:-2], pivots.shape[:-1])
    stack = _flatten(np.broadcast_to(product, batch + lu.shape[-2:]))
    pivots = np.broadcast_to(pivots, (*batch, rank)).reshape(len(stack), rank)
    for j in reversed(range(rank)):
        _swap_rows(stack, j, pivots[:, j])
    return stack.reshape(batch + lu.shape[-2:])


def slogdet(a):
    lu, pivots = lu_factor(widen(a))
    entries = diagonal(lu)
    signs = np.where(pivots == np.arange(a.shape[-1]), 1, -1) * entries / abs(entries)
    return signs.prod(axis=-1), np.log(abs(entries)).sum(axis=-1)


def eigenvalues(a):
    """Rayleigh quotients of LAPACK's eigenvectors, which are more accurate than LAPACK's eigenvalues."""
    full = hermitian_from_lower(widen(a))
    largest = abs(full).max(axis=(-2, -1), keepdims=True, initial=0)
    unit = (full / np.where(largest == 0, 1, largest)).astype(np.result_type(a.dtype, np.float64))
    v = np.linalg.eigh(unit).eigenvectors.astype(full.dtype)
    return np.sort((v.conj() * (full @ v)).real.sum(axis=-2) / (abs(v) ** 2).sum(axis=-2))


def singular_values(a):
    """LAPACK's, in double precision, scaled so that none overflows."""
    wide = a if a.dtype.char in "gG" else widen(a)
    largest = abs(wide).max(axis=(-2, -1), keepdims=True, initial=0)
    unit = in_double(wide / np.where(largest == 0, 1, largest))
    return np.linalg.svdvals(unit) * largest[..., 0]


def in_double(a):
    return a.astype(complex if a.dtype.kind == "c" else float)


def matrix_exp(a):
    """SciPy's, in double precision."""
    return scipy.linalg.expm(in_double(a)) if a.size else a


def hermitian_function(a, function):
    """By LAPACK's eigenvectors in double precision, and `function` in a higher one."""
    full = hermitian_from_lower(widen(a))
    largest = abs(full).max(axis=(-2, -1), keepdims=True, initial=0)
    w, v = np.linalg.eigh(in_double(full / np.where(largest == 0, 1, largest)))
    return (v * function(w[..., None, :] * largest)) @ adjoint(v)


def by_mpmath(function, a):
    """Of one matrix, to 60 digits. `function` takes mpmath and the matrix."""
    mpmath = pytest.importorskip("mpmath")
    with mpmath.workdps(60):
        exact = function(mpmath, mpmath.matrix(in_double(a).tolist()))
        return np.array(exact.tolist(), complex)
