"""What "right" means: LAPACK's test ratios in 1-norms, for the worst matrix, and each result's structure.

Every check takes the operands and then the results. Triangular and Hermitian operands are the lower ones.
"""

import numpy as np

from . import reference
from .arrays import adjoint, diagonal, is_complex, roundoff, ulp
from .reference import hermitian_from_lower, widen


def _column_norms(a):
    return abs(a).sum(axis=-2)


def _norm(a):
    return _column_norms(a).max(axis=-1, initial=0)


def _assert_ratio(error, scale, threshold):
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.where(error == 0, 0, error / scale)
    wrong = ~(ratio < threshold)  # NaN is wrong
    assert not wrong.any(), (
        f"ratios {ratio[wrong][:5]} at {np.argwhere(wrong)[:5].tolist()} are not below {threshold} "
        f"({wrong.sum()} of {wrong.size})"
    )


def _assert_solves(wide_a, b, x):
    n = wide_a.shape[-1]
    scale = _norm(wide_a)[..., None] * _column_norms(widen(x)) * roundoff(x.dtype) * max(1, n / 50)
    _assert_ratio(_column_norms(widen(b) - wide_a @ widen(x)), scale, 30)


def _assert_inverts(wide_a, x):
    n = wide_a.shape[-1]
    scale = n * _norm(wide_a) * _norm(widen(x)) * roundoff(x.dtype)
    _assert_ratio(_norm(np.eye(n) - widen(x) @ wide_a), scale, 30)


def _assert_orthonormal(q, unit, threshold):
    m, n = q.shape[-2:]
    _assert_ratio(_norm(np.eye(n) - adjoint(widen(q)) @ widen(q)), m * unit, threshold)


def _gram(factor):
    lower = np.tril(widen(factor))
    return lower @ adjoint(lower)


def _assert_is_factor(factor):
    assert not np.triu(factor, 1).any()
    assert not diagonal(factor).imag.any()
    assert (diagonal(factor).real > 0).all()


def cholesky(a, factor):
    a = hermitian_from_lower(widen(a))
    _assert_ratio(_norm(_gram(factor) - a), a.shape[-1] * _norm(a) * roundoff(factor.dtype), 30)
    _assert_is_factor(factor)


def cholesky_update(factor, v, updated, sign=1):
    """A downdate's error is relative to the matrix that it starts from."""
    before, change = _gram(factor), widen(v) @ adjoint(widen(v))
    scale = (
        factor.shape[-1] * np.maximum(_norm(before), _norm(before + sign * change)) * roundoff(updated.dtype)
    )
    _assert_ratio(_norm(_gram(updated) - before - sign * change), scale, 30)
    _assert_is_factor(updated)


def cholesky_solve(factor, b, x):
    _assert_solves(_gram(factor), b, x)


def cholesky_inverse(factor, x):
    _assert_inverts(_gram(factor), x)


def solve_triangular(a, b, x):
    _assert_solves(np.tril(widen(a)), b, x)


def solve(a, b, x):
    _assert_solves(widen(a), b, x)


def solve_positive(a, b, x):
    _assert_solves(hermitian_from_lower(widen(a)), b, x)


def inv(a, x):
    _assert_inverts(widen(a), x)


def inv_positive(a, x):
    _assert_inverts(hermitian_from_lower(widen(a)), x)


def lu_factor(a, lu, pivots):
    m, n = a.shape[-2:]
    assert (lu.shape, pivots.shape) == (a.shape, (*a.shape[:-2], min(m, n)))
    assert ((np.arange(min(m, n)) <= pivots) & (pivots < m)).all()
    error = _norm(reference.lu_product(widen(lu), pivots) - widen(a))
    _assert_ratio(error, n * _norm(widen(a)) * roundoff(lu.dtype), 30)
    # Partial pivoting bounds the multipliers. Complex pivots may be chosen by |re| + |im|, as in LAPACK.
    bound = np.sqrt(2) if is_complex(lu.dtype) else 1
    assert (abs(np.tril(widen(lu), -1)) <= bound * (1 + 4 * ulp(lu.dtype))).all()


def lu_solve(lu, pivots, b, x):
    _assert_solves(reference.lu_product(widen(lu), pivots), b, x)


def lu_solve_adjoint(lu, pivots, b, x):
    _assert_solves(adjoint(reference.lu_product(widen(lu), pivots)), b, x)


def det(a, value):
    sign, logarithm = reference.slogdet(a)
    exact = sign * np.exp(logarithm)
    _assert_ratio(abs(widen(value) - exact), a.shape[-1] * roundoff(value.dtype) * abs(exact), 100)


def slogdet(a, sign, logabsdet):
    exact_sign, exact_logarithm = reference.slogdet(a)
    n, eps = a.shape[-1], roundoff(sign.dtype)
    _assert_ratio(abs(widen(sign) - exact_sign), n * eps, 100)
    # The logarithm's error is the determinant's relative error, until storing the logarithm costs more.
    _assert_ratio(abs(widen(logabsdet) - exact_logarithm), np.maximum(n, abs(exact_logarithm)) * eps, 100)


def qr(a, q, r):
    m, eps = a.shape[-2], roundoff(r.dtype)
    _assert_ratio(_norm(widen(r) - adjoint(widen(q)) @ widen(a)), m * _norm(widen(a)) * eps, 30)
    _assert_orthonormal(q, eps, 30)
    assert not np.tril(r, -1).any()
    assert not diagonal(r).imag.any()
    assert (diagonal(r).real >= 0).all()


def gemm(a, b, c, result, alpha, beta):
    a, b, c = widen(a), widen(b), widen(c)
    magnitude = abs(alpha) * (abs(a) @ abs(b)) + abs(beta) * abs(c)
    error = abs(widen(result) - (alpha * (a @ b) + beta * c))
    _assert_ratio(error, (a.shape[-1] + 4) * roundoff(result.dtype) * magnitude, 4)


def matmul(a, b, result):
    gemm(a, b, np.zeros(()), result, 1, 0)


def half_matmul(a, b, result, half_roundoff):
    """The bar for a float32 product, and then one rounding to the 16-bit type."""
    a, b = widen(a), widen(b)
    exact = a @ b
    rounding = np.maximum(half_roundoff * abs(exact), 2.0**-25)  # float16's subnormals are 2^-24 apart
    excess = np.maximum(abs(widen(result) - exact) - rounding, 0)
    _assert_ratio(excess, (a.shape[-1] + 4) * roundoff("float32") * (abs(a) @ abs(b)), 4)


def _assert_phase_convention(v):
    """In each column, the first entry within a relative sqrt(eps) of the largest is real and positive."""
    size = abs(widen(v))
    obeyed = False
    for margin in (0.99, 1.01):  # rounding may put an entry on either side of the line
        line = (1 - margin * np.sqrt(ulp(v.dtype))) * size.max(axis=-2, keepdims=True)
        entry = np.take_along_axis(v, (size >= line).argmax(axis=-2, keepdims=True), axis=-2)
        obeyed = obeyed | ((entry.real > 0) & (entry.imag == 0))
    assert obeyed.all()


def eigh(a, w, v):
    a = hermitian_from_lower(widen(a))
    rebuilt = (widen(v) * widen(w)[..., None, :]) @ adjoint(widen(v))
    _assert_ratio(_norm(a - rebuilt), a.shape[-1] * _norm(a) * ulp(v.dtype), 50)
    _assert_orthonormal(v, ulp(v.dtype), 50)
    assert (w[..., 1:] >= w[..., :-1]).all()
    if v.size:
        _assert_phase_convention(v)


def eigvalsh(a, w):
    """No eigenvalue moves further than the backward error that `eigh` is allowed."""
    error = abs(widen(w) - reference.eigenvalues(a)).max(axis=-1, initial=0)
    _assert_ratio(error, a.shape[-1] * _norm(hermitian_from_lower(widen(a))) * ulp(w.dtype), 50)
    assert (w[..., 1:] >= w[..., :-1]).all()


def eigh_general(a, b, w, v):
    """LAPACK's ratio for the pencil. Both errors grow with B's condition, which is that of V squared."""
    a, b, wide = hermitian_from_lower(widen(a)), hermitian_from_lower(widen(b)), widen(v)
    n, unit = a.shape[-1], ulp(v.dtype)
    error = _norm(a @ wide - (b @ wide) * widen(w)[..., None, :])
    _assert_ratio(error, n * (_norm(a) + _norm(b) * abs(w).max(axis=-1, initial=0)) * _norm(wide) * unit, 50)
    _assert_ratio(_norm(adjoint(wide) @ b @ wide - np.eye(n)), n * _norm(b) * _norm(wide) ** 2 * unit, 50)
    assert (w[..., 1:] >= w[..., :-1]).all()
    if v.size:
        _assert_phase_convention(v)


def _assert_descending(s):
    assert (s[..., 1:] <= s[..., :-1]).all()
    assert not np.signbit(s).any()


def svd(a, u, s, vh):
    count = s.shape[-1]
    rebuilt = (widen(u)[..., :count] * widen(s)[..., None, :]) @ widen(vh)[..., :count, :]
    _assert_ratio(_norm(widen(a) - rebuilt), max(a.shape[-2:]) * _norm(widen(a)) * ulp(u.dtype), 50)
    _assert_orthonormal(u, ulp(u.dtype), 50)
    _assert_orthonormal(adjoint(vh), ulp(u.dtype), 50)
    _assert_descending(s)
    if u.size:
        _assert_phase_convention(u)


def _singular_value_error(a, dtype):
    """No singular value moves further than the backward error that `svd` is allowed, over 50."""
    return max(a.shape[-2:]) * reference.singular_values(a).max(axis=-1, initial=0) * ulp(dtype)


def svdvals(a, s):
    error = abs(widen(s) - reference.singular_values(a)).max(axis=-1, initial=0)
    _assert_ratio(error, _singular_value_error(a, s.dtype), 50)
    _assert_descending(s)


def cond(a, ratio):
    exact = reference.singular_values(a)
    if exact.size:
        error = abs(exact[..., 0] / widen(ratio) - exact[..., -1])
        _assert_ratio(error, _singular_value_error(a, ratio.dtype), 50)


def matrix_rank(a, rank, multiple=None):
    """The cutoff is `multiple` ulp. A singular value within rounding of it may count either way."""
    exact = reference.singular_values(a)
    unit = exact[..., :1] * ulp(a.dtype)
    cutoff, rounding = (multiple or max(a.shape[-2:])) * unit, (2 + np.sqrt(max(a.shape[-2:]))) * unit
    assert ((exact > cutoff + rounding).sum(axis=-1) <= rank).all()
    assert (
        rank <= (exact > np.maximum(cutoff - rounding, 0)).sum(axis=-1) + (cutoff < rounding).sum(-1)
    ).all()


def lstsq(a, b, x, rank):
    (m, n), k = a.shape[-2:], b.shape[-1]
    matrix_rank(a, rank, max(min(m, n), np.sqrt(max(m, n))))
    wide_a, wide_b, wide_x = widen(a), widen(b), widen(x)
    size = _norm(wide_a)
    scale = size * (_norm(wide_b) + size * _norm(wide_x)) * max(m, n, k) * roundoff(x.dtype)
    _assert_ratio(_norm(adjoint(wide_b - wide_a @ wide_x) @ wide_a), scale, 30)


def pinv(a, x):
    """Penrose's conditions, at the accuracy that the condition of the part that is kept allows."""
    a, wide = widen(a), widen(x)
    unit = max(a.shape[-2:]) * ulp(x.dtype) * np.maximum(_norm(a) * _norm(wide), 1)
    _assert_ratio(_norm(a @ wide @ a - a), unit * _norm(a), 30)
    _assert_ratio(_norm(wide @ a @ wide - wide), unit * _norm(wide), 30)
    for projector in (a @ wide, wide @ a):
        _assert_ratio(_norm(projector - adjoint(projector)), unit, 30)


def _assert_spectrum_order(a, w):
    assert np.array_equal(w, np.sort(w, axis=-1))
    if not is_complex(a.dtype):
        assert np.array_equal(w, np.sort(w.conj(), axis=-1))


def eig(a, w, v):
    n, wide = a.shape[-1], widen(v)
    error = _norm(widen(a) @ wide - wide * widen(w)[..., None, :])
    _assert_ratio(error, n * _norm(widen(a)) * ulp(v.dtype), 20)
    _assert_ratio(abs(np.sqrt((abs(wide) ** 2).sum(axis=-2)) - 1), (4 + np.sqrt(n)) * ulp(v.dtype), 1)
    _assert_spectrum_order(a, w)
    if v.size:
        _assert_phase_convention(v)


def eigvals(a, w):
    """Each is an eigenvalue of a nearby matrix, and none is missing: together they make the trace."""
    n = a.shape[-1]
    scale = n * _norm(widen(a)) * ulp(w.dtype)
    tried = w[..., :: max(1, n // 8)]
    shifted = widen(a)[..., None, :, :] - widen(tried)[..., None, None] * np.eye(n)
    _assert_ratio(reference.singular_values(shifted).min(axis=-1, initial=np.inf), scale[..., None], 20)
    _assert_ratio(abs(widen(w).sum(axis=-1) - diagonal(widen(a)).sum(axis=-1)), scale, 20)
    _assert_spectrum_order(a, w)


def _assert_near(x, exact, size, threshold):
    _assert_ratio(_norm(widen(x) - exact), x.shape[-1] * roundoff(x.dtype) * size, threshold)


def exponential(a, x, exact):
    _assert_near(x, exact, _norm(exact) * np.maximum(_norm(widen(a)), 1), 1000)


def matrix_exp(a, x):
    exponential(a, x, reference.matrix_exp(a))


def _assert_hermitian(x):
    assert np.array_equal(x, adjoint(x))


def _assert_semidefinite(x, negatives=0):
    _assert_hermitian(x)
    below = np.maximum(-reference.eigenvalues(x)[..., negatives:], 0).max(axis=-1, initial=0)
    _assert_ratio(below, x.shape[-1] * _norm(widen(x)) * roundoff(x.dtype), 200)


def sqrtmh(a, x):
    """Only one semidefinite matrix squares to A, and this test of it holds at any condition."""
    a = hermitian_from_lower(widen(a))
    _assert_ratio(_norm(widen(x) @ widen(x) - a), a.shape[-1] * _norm(a) * roundoff(x.dtype), 200)
    _assert_semidefinite(x)


def expmh(a, x):
    exponential(hermitian_from_lower(a), x, reference.hermitian_function(a, np.exp))
    _assert_hermitian(x)


def logmh(a, x):
    """Near the identity the logarithm vanishes, but the effect of rounding A does not."""
    exact = reference.hermitian_function(a, np.log)
    _assert_near(x, exact, np.maximum(_norm(exact), 1), 2000)
    _assert_hermitian(x)


def powmh(a, x, p):
    exact = reference.hermitian_function(a, lambda w: w ** np.asarray(p, w.dtype)[..., None, None])
    _assert_near(x, exact, _norm(exact), 2000)
    _assert_hermitian(x)


def polar(a, unitary, positive, proper=False):
    m, n = a.shape[-2:]
    error = _norm(widen(unitary) @ widen(positive) - widen(a))
    _assert_ratio(error, max(m, n) * _norm(widen(a)) * roundoff(unitary.dtype), 200)
    _assert_orthonormal(unitary if m >= n else adjoint(unitary), roundoff(unitary.dtype), 200)
    _assert_semidefinite(positive, negatives=int(proper))
    if proper:
        assert (np.linalg.det(unitary) > 0).all()
        # The negative eigenvalue must be the least in size.
        negative = np.maximum(-reference.eigenvalues(positive)[..., :2].sum(axis=-1), 0)
        _assert_ratio(negative * (n > 1), n * _norm(widen(a)) * roundoff(unitary.dtype), 200)
