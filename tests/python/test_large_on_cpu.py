"""Large matrices on the CPU go to LAPACK, and keep the rules of our own kernels."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.arrays import DTYPES, adjoint, as_tuple, assert_same_bits, dirty, take, with_nan_above_diagonal
from support.operations import OPERATIONS, each_operation, each_rule_dtype, make_singular

import manymat as mm
from support import checks, layouts, matrices, processes, reference

N = 97
each_dtype = pytest.mark.parametrize("dtype", DTYPES)


def placed(array, layout):
    _, view = layout(array.shape, array.dtype)
    view[...] = array
    return view


@each_operation()
def test_a_large_matrix_takes_the_route_and_a_small_one_does_not(op):
    assert "LAPACK" in op.explain(*op.sample(batch=(), n=N)).kernel
    assert "LAPACK" not in op.explain(*op.sample(batch=(64,), n=4)).kernel


@pytest.mark.parametrize("name", ["eigh", "svd", "eig"])
def test_only_a_long_batch_of_large_matrices_stays_in_lanes(name):
    op = OPERATIONS[name]
    pool = op.mixed("float32", 70, limit=7)
    operands = take(pool, np.arange(128) % len(pool[0]))
    assert "LAPACK" in op.explain(*take(operands, slice(2))).kernel
    assert "LAPACK" not in op.explain(*operands).kernel
    op.verify(pool, take(op(*operands), slice(len(pool[0]))))


@each_dtype
def test_long_eigenvectors_in_lanes_have_unit_length(dtype):
    a = np.ones((190, 190), dtype)
    checks.eig(a, *take(mm.eig(np.broadcast_to(a, (128, *a.shape)).copy()), 0))


@each_operation()
@each_dtype
def test_every_kind_and_scale_alone(op, dtype, capfd):
    operands = op.mixed(dtype, N if op.name in ("matmul", "gemm") else 40)  # products reach BLAS later
    assert "LAPACK" in op.explain(*take(operands, slice(1))).kernel
    results = [as_tuple(op(*take(operands, i))) for i in range(len(operands[0]))]
    op.verify(operands, tuple(map(np.stack, zip(*results, strict=True))))
    assert capfd.readouterr() == ("", "")


@each_operation(lambda op: op.operand_cores[-1] == "nk")
@each_rule_dtype
@pytest.mark.parametrize("k", [0, 1, 130])
def test_any_number_of_columns(op, dtype, k):
    operands = op.sample(dtype, batch=(2,), n=N, k=k)
    op.verify(operands, op(*operands))


@each_operation()
@pytest.mark.parametrize("layout", layouts.LAYOUTS)
def test_layouts_of_operands_and_results(op, layout):
    operands = op.sample("complex64", batch=(2,), n=N)
    options = (
        {"out": placed(dirty(op.result_shapes((2,), N)[0], op.result_dtypes("complex64")[0]), layout)}
        if op.takes_out
        else {}
    )
    op.verify(operands, op(*(placed(x, layout) for x in operands), **options))


@each_operation(lambda op: op.reads != "all")
@each_rule_dtype
def test_the_other_triangle_is_not_read(op, dtype):
    a, *rest = op.sample(dtype, batch=(2,), n=N)
    assert_same_bits(op(with_nan_above_diagonal(a), *rest), op(a, *rest))


@each_operation(lambda op: op.takes_errors)
@each_rule_dtype
def test_bad_matrices_among_good_ones(op, dtype):
    operands = op.sample(dtype, batch=(4,), n=N)
    good = op(*operands)
    operands[0][0, N - 1, 3] = np.inf
    make_singular(operands[0], 2, pivot=50)
    result, status = op(*operands, errors="status")
    assert status.tolist() == [-1, 0, {"fine": 0, "outside": -3}.get(op.singular, 50), 0]
    assert_same_bits(take(result, [1, 3]), take(good, [1, 3]))
    for x in as_tuple(result):
        assert x.dtype.kind == "i" or np.isnan(x[0]).all()
        assert np.isnan(x[2]).all() if op.singular in ("fails", "outside") else not np.isnan(x[2]).any()


@each_operation(lambda op: op.solves)
def test_a_bad_right_hand_side_spoils_only_its_column(op):
    operands = op.sample(batch=(), n=N)
    good = op(*operands)
    operands[-1][40, 1] = np.inf
    x, status = op(*operands, errors="status")
    assert status == -1
    assert np.isnan(x[:, 1]).all()
    assert_same_bits(x[:, ::2], good[:, ::2])


@each_operation(lambda op: op.takes_sizes)
@each_rule_dtype
def test_sizes(op, dtype, capfd):
    sizes = np.array([N, 60, 1, 0, N + 1])
    operands = op.sample(dtype, batch=(len(sizes),), n=N)

    def block(x, core, size):
        return x[tuple(slice(size if letter == "n" else None) for letter in core)]

    def blocks(arrays, cores, i):
        return tuple(block(x[i, ...], core, sizes[i]) for x, core in zip(arrays, cores, strict=True))

    padded = [np.full_like(x, np.nan) for x in operands]
    for i in range(3):
        small = op.sample(dtype, batch=(), n=sizes[i])
        for view, x in zip(blocks(padded, op.operand_cores, i), small, strict=True):
            view[...] = x
    result, status = op(*padded, sizes=sizes, errors="status")
    result = as_tuple(result)
    assert status.tolist() == [0, 0, 0, 0, -3]
    for i in range(4):
        inside = blocks(result, op.result_cores, i)
        if sizes[i] > 0:
            op.verify(blocks(padded, op.operand_cores, i), tuple(map(np.asarray, inside)))
        assert [np.count_nonzero(x[i]) for x in result] == list(map(np.count_nonzero, inside))
    assert all(np.isnan(x[4]).all() for x in result)
    assert capfd.readouterr() == ("", "")


@each_dtype
def test_a_subnormal_pivot(dtype):
    tiny = np.finfo(dtype).tiny / 64
    a = np.eye(N, dtype=dtype)
    a[:2, 0] = tiny, tiny / 2
    assert mm.lu_factor(a).lu[1, 0] == 0.5
    np.testing.assert_allclose(mm.slogdet(a).logabsdet, np.log(tiny), rtol=1e-6)
    assert mm.solve_triangular(a, a[:, 0], upper=False).tolist() == np.eye(N)[0].tolist()


@each_rule_dtype
@pytest.mark.parametrize(("m", "n"), [(200, 60), (60, 200), (3000, 1), (1, 3000)])
def test_rectangles(dtype, m, n):
    a = matrices.gaussian((m, n), dtype)
    checks.lu_factor(a, *mm.lu_factor(a))
    checks.qr(a, *mm.qr(a))
    assert_same_bits(mm.qr(a, mode="r"), mm.qr(a).R)
    if m <= 200:
        checks.qr(a, *mm.qr(a, mode="complete"))


@each_rule_dtype
@pytest.mark.parametrize("k", [1, 5])
def test_the_options_of_the_solvers(dtype, k):
    t, b = OPERATIONS["solve_triangular"].sample(dtype, batch=(), n=N, k=k)
    checks.solve(adjoint(t), b, mm.solve_triangular(adjoint(t), b, upper=True))
    checks.solve(t.T, b, mm.solve_triangular(t, b.T, upper=False, left=False).T)
    unit = np.tril(t, -1) + np.eye(N, dtype=dtype)
    unread = unit + np.diag(np.full(N, np.nan, dtype))
    checks.solve(unit, b, mm.solve_triangular(unread, b, upper=False, unitriangular=True))
    # This triangle's diagonal is neither real nor positive.
    checks.cholesky_solve(t, b, mm.cholesky_solve(t, b))
    checks.cholesky_inverse(t, mm.cholesky_inverse(t))

    lu, pivots = reference.lu_factor(matrices.gaussian((N, N), dtype))
    checks.lu_solve_adjoint(lu, pivots, b, mm.lu_solve(lu, pivots, b, adjoint=True))
    pivots[7] = N
    assert mm.lu_solve(lu, pivots, b, errors="status")[1] == -3


@each_rule_dtype
@pytest.mark.parametrize(("m", "k"), [(70, 50), (70, 1), (1, 50), (1, 1)])
@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
def test_products_in_either_order(dtype, m, k, orders):
    shapes = (m + 1, 300), (300, k + 1)
    a, b = (np.asarray(matrices.gaussian(s, dtype), order=o) for s, o in zip(shapes, orders, strict=True))
    a, b, c = a[:m], b[:, :k], matrices.gaussian((m, k), dtype)
    checks.matmul(a, b, mm.matmul(a, b, out=np.full_like(c, np.nan)))
    updated = c.copy()
    checks.gemm(a, b, c, mm.gemm(a, b, updated, alpha=2, beta=-1, out=updated), 2, -1)


@pytest.mark.parametrize("name", ["solve_triangular", "cholesky_solve", "lu_solve"])
@each_rule_dtype
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("k", [0, 1, 3])
def test_a_given_factor_that_is_not_finite_fails_whatever_it_multiplies(name, dtype, order, k):
    op = OPERATIONS[name]
    factor, *rest, b = op.sample(dtype, batch=(), n=N, k=k)
    places = [(N - 1, 0), (50, 49), (7, 7), *[(3, 60)] * (op.reads == "all")]
    for place, value, sides in itertools.product(places, (np.inf, np.nan), (b, np.zeros_like(b))):
        spoilt = np.array(factor, order=order)
        spoilt[place] = value
        x, status = op(spoilt, *rest, sides, errors="status")
        assert status == -1
        assert np.isnan(x).all()


@each_dtype
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("k", [1, 5])
def test_given_factors_are_read_in_either_order(dtype, order, k):
    t, b = OPERATIONS["solve_triangular"].sample(dtype, batch=(), n=N, k=k)
    checks.cholesky_solve(t, b, mm.cholesky_solve(np.array(t, order=order), b))
    checks.cholesky_solve(t, b, mm.cholesky_solve(np.array(adjoint(t), order=order), b, upper=True))
    unread = np.array(t + np.diag(np.full(N, np.nan, dtype)), order=order)
    assert mm.solve_triangular(unread, 0 * b, upper=False, unitriangular=True, errors="status")[1] == 0
    lu, pivots = reference.lu_factor(matrices.gaussian((N, N), dtype))
    checks.lu_solve(lu, pivots, b, mm.lu_solve(np.array(lu, order=order), pivots, b))
    checks.lu_solve_adjoint(lu, pivots, b, mm.lu_solve(np.array(lu, order=order), pivots, b, adjoint=True))


def test_a_zero_alpha_keeps_nan():
    a = np.full((N, N), np.nan)
    assert np.isnan(mm.gemm(a, a, alpha=0)).all()


def test_concurrent_calls_with_different_needs_for_threads():
    a = matrices.gaussian((5, 260, 260), "float64")
    operands = [a, a[0]] * 6
    expected = [mm.inv(x) for x in operands]
    with ThreadPoolExecutor(4) as pool:
        assert_same_bits(tuple(pool.map(mm.inv, operands)), tuple(expected))


def test_the_last_of_a_few_large_matrices_gets_all_the_threads():
    processes.run(
        """
        import manymat as mm
        from support import checks, matrices

        a = matrices.gaussian((3, 512, 512), "float32")
        checks.lu_factor(a, *mm.lu_factor(a))
        """,
        OMP_NUM_THREADS=2,
    )


WITHOUT_SCIPY = """
    import numpy as np
    import manymat as mm
    from manymat import _services

    _services.lapack_routine = lambda name: None
    a = np.random.default_rng(0).standard_normal((2, 100, 100))
    assert np.allclose(mm.inv(a) @ a, np.eye(100))
    print(mm.explain(mm.inv, a).kernel)
"""


def test_the_system_serves_where_scipy_does_not():
    processes.run(WITHOUT_SCIPY)


def test_our_own_kernels_serve_where_there_is_no_lapack(tmp_path):
    assert "LAPACK" not in processes.run(WITHOUT_SCIPY, MANYMAT_LIBLAPACK=tmp_path / "missing.so")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork on this system")
def test_a_forked_child_can_use_lapack():
    processes.run("""
        import os, signal
        import numpy as np
        import manymat as mm

        a = np.random.default_rng(0).standard_normal((4, 200, 200))
        expected = mm.inv(a), mm.inv(a[0])
        child = os.fork()
        if child == 0:
            signal.alarm(120)  # a deadlocked child must not outlive the test
            raise SystemExit(0 if all(map(np.array_equal, (mm.inv(a), mm.inv(a[0])), expected)) else 1)
        assert os.waitpid(child, 0)[1] == 0
    """)
