"""The backward pass of cholesky, which is one kernel up to n = 64."""

import numpy as np
import pytest
from support.arrays import DTYPES, adjoint, assert_all_nan, ulp
from support.backends import TENSORS, on, sweep
from support.matrices import gaussian
from support.operations import OPERATIONS

import manymat as mm
from manymat._calls import operation_named


def fused(factor, g):
    return operation_named("cholesky_gradient").call((factor, g), 0, None, None, "nan", None)


def by_formula(factor, g):
    factor = factor.astype("complex128")
    lower, inverse = np.tril(adjoint(factor) @ np.tril(g)) / 2, np.linalg.inv(factor)
    middle = lower + adjoint(lower) - np.eye(g.shape[-1]) * lower.real
    return adjoint(inverse) @ middle @ inverse


def assert_close(found, expected):
    tolerance = 10 * found.shape[-1] * ulp(found.dtype) * abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@sweep(
    "dtype, n",
    cpu=[(dtype, n) for dtype in DTYPES for n in (1, 3, 7, 20, 64)],
    emulator=[("float32", 3), ("complex64", 19)],
    gpu=[(dtype, n) for dtype in DTYPES for n in (3, 19, 64)],
)
def test_the_kernel_with_failed_factors_among_the_rest(backend, dtype, n):
    (a,) = OPERATIONS["cholesky"].sample(dtype, (9,), n)
    factor, g = np.linalg.cholesky(a), gaussian(a.shape, dtype)
    expected = by_formula(factor[2:], g[2:])
    factor[:2], g[:2], g[1, -1, 0] = np.nan, 0, 1
    found = backend.run(fused, factor, np.where(np.tri(n), g, np.nan).astype(dtype))
    assert not found[0].any()
    assert_all_nan(found[1])
    assert_close(found[2:], expected)


@on(*TENSORS)
@pytest.mark.parametrize("n", [64, 65])
def test_mixed_sizes_and_a_masked_failure_on_both_sides_of_the_limit(backend, n):
    (a,) = OPERATIONS["cholesky"].sample("float64", (3,), n)
    a[2] *= -1
    g = gaussian(a.shape, "float64")
    g[0, 40:] = g[0, :, 40:] = np.nan
    g[2] = 0
    tensor = backend.array(a).requires_grad_()
    mm.cholesky(tensor, sizes=backend.array(np.int32([40, n, n])), errors="nan").backward(backend.array(g))
    found = backend.fetch(tensor.grad)
    assert_close(found[0, :40, :40], by_formula(np.linalg.cholesky(a[0, :40, :40]), g[0, :40, :40]))
    assert_close(found[1], by_formula(np.linalg.cholesky(a[1]), g[1]))
    assert not any(x.any() for x in (found[0, 40:], found[0, :, 40:], found[2]))
