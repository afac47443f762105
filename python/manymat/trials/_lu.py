"""What the trials built on the LU factorisation share."""

import numpy as np

from ._trial import Array


def rebuild(lu: Array, pivots: Array) -> Array:
    """The matrices that have these factors and zero-based row interchanges."""
    count, m, n = lu.shape
    p = min(m, n)
    a: Array = (np.tril(lu[:, :, :p], -1) + np.eye(m, p)) @ np.triu(lu[:, :p])
    if pivots.min() < 0 or pivots.max() >= m:
        return np.full_like(a, np.nan)
    each = np.arange(count)
    for row in reversed(range(p)):
        a[each, row], a[each, pivots[:, row]] = a[each, pivots[:, row]], a[each, row]
    return a


def slogdet_of_factors(lu: Array, one_based_pivots: Array) -> tuple[Array, Array]:
    diagonal = np.diagonal(lu, axis1=1, axis2=2).astype(np.result_type(lu, np.float64))
    interchanges = (one_based_pivots != np.arange(1, lu.shape[-1] + 1)).sum(axis=-1)
    sign = (-1.0) ** interchanges * (diagonal / np.abs(diagonal)).prod(axis=-1)
    return sign, np.log(np.abs(diagonal)).sum(axis=-1)


def determinant_ratio(eps: float, a: Array, sign: Array, logabsdet: Array) -> Array:
    """Relative error over n eps, with allowance for a random matrix's condition and a large logarithm."""
    n = a.shape[-1]
    a = a.astype(np.complex128)
    true_sign, true_log = np.linalg.slogdet(a)
    error = np.abs(sign - true_sign) + np.abs(logabsdet - true_log)
    condition = np.linalg.cond(a, 2 if n < 1024 else 1)  # a large SVD would take a minute
    return np.asarray(error / (eps * np.maximum(n, np.maximum(condition, np.abs(true_log)))))
