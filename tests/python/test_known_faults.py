"""Inputs on which some routine of another library has gone wrong, through every operation that takes them."""

import numpy as np
import pytest
from support.arrays import as_tuple, assert_all_nan, assert_same_bits, assert_status, take, ulp
from support.backends import sweep
from support.operations import OPERATIONS, N, operations_named

import manymat as mm
from support import checks, matrices

LARGE = 70  # at which a short batch goes to LAPACK


def on_every_route(where, small=3):
    ops = [op for op in OPERATIONS.values() if where(op)]
    usual = [(op, N) for op in ops]
    return sweep("op, n", cpu=[(op, n) for op in ops for n in (small, LARGE)], emulator=usual, gpu=usual)


def quietly(backend, op, *operands):
    return backend.run(op, *operands, **({"errors": "nan"} if op.takes_errors else {}))


@on_every_route(lambda op: op.takes_errors, small=2)
def test_an_infinity_among_ones_and_a_diagonal_of_nans_end_in_nan(backend, op, n):
    a, *others = op.sample(batch=(2,), n=n)
    a[0], a[1] = 1, np.diag(np.full(n, np.nan))
    a[0, -1, 0] = np.inf
    result, status = backend.run(op, a, *others, errors="status")
    assert_status(status, [-1, -1])
    assert_all_nan(result)


# The bars of these are on the forward error, and hold only where the matrix is well conditioned.
FORWARD = ("det", "slogdet", "logmh", "powmh")


@on_every_route(lambda op: op.scalable and op.name not in FORWARD)
def test_entries_that_nearly_cancel(backend, op, n):
    a = np.where(np.eye(n), 41932.215, 41927.867)
    operands = op.operands_for(np.linalg.cholesky(a) if op.family is matrices.triangular else a)
    op.verify(operands, backend.run(op, *operands))


def test_entries_that_nearly_cancel_in_a_logarithm_or_a_power():
    a = np.where(np.eye(3), 41932.215, 41927.867).astype("float32")
    assert mm.slogdet(a) == pytest.approx((1, np.log(2.378e6)), abs=0.01)
    assert np.trace(mm.logmh(a)) == pytest.approx(np.log(2.378e6), abs=0.01)
    assert mm.det(mm.powmh(a, -0.5)) == pytest.approx(2.378e6**-0.5, rel=0.01)


def subnormal_pivot(n):
    return np.diag(np.float32([1e-40] + [1] * (n - 1))).astype("float64")


INVERSES = ("inv", "inv:pos", "cholesky_inverse")


@on_every_route(lambda op: op.takes_errors and op.singular != "outside" and op.name not in (*INVERSES, "det"))
def test_a_subnormal_pivot_is_not_zero(backend, op, n):
    operands = op.operands_for(subnormal_pivot(n))
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, 0)
    op.verify(operands, result)
    if op.solves:  # a residual in norm would not see the first row, whose b has 16 bits
        np.testing.assert_allclose(result[0], operands[-1][0] / subnormal_pivot(n)[0, 0], rtol=1e-4)


@on_every_route(lambda op: op.name in INVERSES)
def test_the_inverse_of_a_subnormal_pivot_is_infinite_and_no_failure(backend, op, n):
    x, status = backend.run(op, *op.operands_for(subnormal_pivot(n)), errors="status")
    assert_status(status, 0)
    assert x[0, 0] == np.inf
    np.testing.assert_array_equal(x[1:, 1:], np.eye(n - 1))


# Each result is multiplied by this power of the matrix's scale. Right-hand sides scale with the matrix.
# fmt: off
DEGREES = {
    "cholesky": (0.5,), "cholesky_inverse": (-1,), "cholesky_solve": (0,), "cholesky_update": (1,),
    "cond": (0,), "eig": (1, 0), "eigh": (1, 0), "eigh:general": (1, 0), "eigvals": (1,), "eigvalsh": (1,),
    "gemm": (1,), "inv": (-1,), "inv:pos": (-1,), "lstsq": (0, 0), "lu_solve": (0,), "matmul": (1,),
    "matrix_rank": (0,), "pinv": (-1,), "polar": (0, 1), "powmh": (-0.5,), "qr": (0, 1), "solve": (0,),
    "solve:pos": (0,), "solve_triangular": (0,), "sqrtmh": (0.5,), "svd": (0, 1, 0), "svdvals": (1,),
}
# fmt: on


@on_every_route(lambda op: op.scalable)
def test_values_scale_and_vectors_stay(backend, op, n):
    """Powers of four near 1e-30, 1e-4, 1, 1e10 and 1e30, so that every scale has the same problem."""
    scales = 4.0 ** np.array([-50, -7, 0, 17, 50])
    a = matrices.benign(op.family, matrices.Source("float32"), (), n)
    alone = [op.operands_for(scale * a) for scale in scales]
    operands = [np.stack(copies) for copies in zip(*alone, strict=True)]
    result = backend.run(op, *operands)
    op.verify(operands, result)
    for x, degree in zip(as_tuple(result), DEGREES.get(op.name, ()), strict=op.name in DEGREES):
        unscaled = x.T / scales**degree
        # Where values lie close, a vector moves by more than its residual.
        assert abs(unscaled - unscaled[..., 2:3]).max() <= np.sqrt(ulp("float32")) * abs(x[2]).max()


@on_every_route(lambda op: True)
def test_a_matrix_of_large_norm_leaves_its_neighbours_alone(backend, op, n):
    operands = op.sample(batch=(3,), n=n)
    expected = quietly(backend, op, *operands)
    operands[0][1] *= 1e4
    assert_same_bits(take(quietly(backend, op, *operands), [0, 2]), take(expected, [0, 2]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_to_nine_has_rank_two_for_every_function(dtype):
    a = np.arange(1, 10, dtype=dtype).reshape(3, 3)
    assert mm.matrix_rank(a) == 2
    exact = np.array([[-23, -6, 11], [-2, 0, 2], [19, 6, -7]]) / 36
    np.testing.assert_allclose(mm.pinv(a), exact, atol=100 * ulp(dtype))


def test_pinv_finds_a_rank_that_the_diagonal_hides():
    a = np.triu(matrices.gaussian((200, 32, 32), "float32"))
    x, rank = mm.pinv(a), mm.matrix_rank(a)
    assert (rank < 32).mean() > 0.8
    np.testing.assert_array_equal(np.einsum("bij,bji->b", x, a, dtype="float64").round(), rank)
    checks.pinv(a, x)


@operations_named("svdvals", "cond", "matrix_rank", "pinv")
@pytest.mark.parametrize(("m", "n"), [(0, 3), (3, 0)])
def test_empty_rectangles(op, m, n):
    expected = {
        "svdvals": np.empty((4, 0), "float32"),
        "cond": np.full(4, np.inf, "float32"),
        "matrix_rank": np.zeros(4, "int32"),
        "pinv": np.empty((4, n, m), "float32"),
    }
    assert_same_bits(op(np.empty((4, m, n), "float32")), expected[op.name])
