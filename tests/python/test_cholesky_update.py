"""`cholesky_update`: downdates, the upper triangle, and factors that are singular."""

import numpy as np
import pytest
import scipy.linalg
from support.arrays import DTYPES, adjoint, assert_all_nan, assert_status, roundoff
from support.backends import sweep
from support.operations import BATCH, OPERATIONS, K, N, each_rule_dtype

import manymat as mm
from support import checks, reference

OP = OPERATIONS["cholesky_update"]
each_route = sweep(
    "n, k, dtype",
    cpu=[(n, k, dtype) for n, k in ((3, 1), (N, K), (70, 2)) for dtype in DTYPES],
    emulator=[(N, K, "float32"), (N, K, "complex128"), (33, 1, "complex64")],
    gpu=[
        (N, K, "float32"),
        (N, K, "complex128"),
        (3, 1, "float64"),
        (33, 1, "complex64"),
        (257, 1, "float32"),
    ],
)


def removable(dtype, n, k, share, batch=(4,)):
    """A factor, and vectors that take away this share of its matrix in their worst direction."""
    factor, v = map(reference.in_double, OP.sample(dtype, batch, n, k))
    inner = np.linalg.solve(factor, v)
    inner *= np.sqrt(share) / np.linalg.norm(inner, 2, axis=(-2, -1), keepdims=True)
    return factor.astype(dtype), (factor @ inner).astype(dtype)


@each_route
@pytest.mark.parametrize("downdate", [False, True])
@pytest.mark.parametrize("upper", [False, True])
def test_against_a_new_factorisation(backend, n, k, dtype, downdate, upper):
    factor, v = removable(dtype, n, k, 0.5)
    turned = adjoint if upper else np.asarray
    found = backend.run(mm.cholesky_update, turned(factor), v, upper=upper, downdate=downdate)
    wide, change = reference.in_double(factor), reference.in_double(v)
    whole = wide @ adjoint(wide) + (-1 if downdate else 1) * change @ adjoint(change)
    exact = np.stack([scipy.linalg.cholesky(a, lower=not upper) for a in whole])
    np.testing.assert_allclose(found, exact, atol=30 * n * roundoff(dtype))


@each_route
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_downdate_that_leaves_little_is_stable(backend, n, k, dtype, scale):
    factor, v = (x * scale for x in removable(dtype, n, k, 1 - 100 * n * roundoff(dtype)))
    checks.cholesky_update(factor, v, backend.run(mm.cholesky_update, factor, v, downdate=True), sign=-1)


@sweep(
    "n, k, dtype",
    cpu=[
        (n, k, dtype)
        for n, k in ((1, 30), (1, 20_000), (3, 1000), (20, 1200), (20, 20_000))
        for dtype in DTYPES
    ],
    emulator=[(1, 1000, "float32"), (33, 70, "complex64")],
    gpu=[(1, 20_000, "float32"), (3, 1000, "complex128"), (33, 70, "complex64"), (257, 40, "float32")],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_error_does_not_grow_with_the_number_of_vectors(backend, n, k, dtype, sign):
    factor, v = removable(dtype, n, k, 0.5)
    v[0] = np.sqrt(roundoff(dtype) / 2 / n)  # each alone would be rounded away
    v[1] = v[1, :, :1]  # the roundings of equal terms do not cancel
    v[1] *= 0.5 / np.linalg.norm(np.linalg.solve(factor[1], v[1]))
    checks.cholesky_update(factor, v, backend.run(mm.cholesky_update, factor, v, downdate=sign < 0), sign)


@each_route
def test_a_downdate_that_loses_definiteness_fails_alone(backend, n, k, dtype):
    factor, v = removable(dtype, n, k, 0.5)
    v[1:3] = 0
    v[1, 1, -1] = v[1, -1, 0] = v[2, -1, 0] = 3
    x, status = backend.run(mm.cholesky_update, factor, v, downdate=True, errors="status")
    assert_status(status, [0, 2, n, 0])
    assert_all_nan(x[1:3])
    checks.cholesky_update(factor[::3], v[::3], x[::3], sign=-1)
    with pytest.raises(mm.LinAlgError, match=r"cholesky_update.*index 1.*not positive definite.*order 2"):
        backend.run(mm.cholesky_update, factor, v, downdate=True)


@each_rule_dtype
def test_a_factor_grows_from_zero_once_the_vectors_span_the_space(backend, dtype):
    zero, v = np.zeros((N, N), dtype), OP.sample(dtype, k=N)[1]
    v[0] = np.eye(N)[::-1]
    checks.cholesky_update(zero, v, backend.run(mm.cholesky_update, zero, v))
    for few in (v[0, :, ::-1][:, :K], v[1, :, :K]):
        assert_status(backend.run(mm.cholesky_update, zero, few, errors="status")[1], K + 1)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_vector_that_is_not_finite_fails_its_matrix(backend, value):
    factor, v = OP.sample()
    v[2, -1, -1] = v[4, 0, 0] = value
    x, status = backend.run(mm.cholesky_update, factor, v, errors="status")
    assert_status(status, -1 * np.isin(np.arange(BATCH), [2, 4]))
    assert_all_nan(x[status != 0])


def test_one_vector_serves_a_whole_batch(backend):
    factor, v = OP.sample()
    checks.cholesky_update(factor, v[0, :, :1], backend.run(mm.cholesky_update, factor, v[0, :, 0]))
