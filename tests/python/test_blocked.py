"""The kernels that work by panels, which serve matrices that outgrow a multiprocessor."""

import numpy as np
from support.arrays import DTYPES, adjoint, as_tuple, assert_all_nan, assert_same_bits, assert_status, take
from support.backends import sweep
from support.matrices import gaussian, mixed_rectangular
from support.operations import OPERATIONS, make_singular, operations_named
from support.panels import BY_PANELS, on_gpus, run

import manymat as mm
from manymat.device_array import DeviceArray
from support import checks

NAMES = "cholesky cholesky_solve cholesky_inverse solve_triangular lu_factor lu_solve slogdet qr lstsq pinv"
OPS = [OPERATIONS[name] for name in (*NAMES.split(), "solve", "solve:pos", "inv", "inv:pos", "matrix_exp")]


@sweep(
    "op, n, dtype",
    emulator=[(op, 67, DTYPES[i % 4]) for i, op in enumerate(OPS)],
    gpu=[(op, n, dtype) for op in OPS for n, dtype in zip((300, 96, 130, 67), DTYPES, strict=True)],
)
def test_every_kind_of_matrix(backend, op, n, dtype):
    operands = op.mixed(dtype, n, k=37, limit=7 if backend.name == "emulator" or n > 100 else None)
    assert "blocked" in [
        each.method for each in op.explain(*backend.arrays(operands)).steps[0].candidates[:3]
    ]
    op.verify(operands, run(backend, op, *operands))


@on_gpus
@operations_named("cholesky", "solve_triangular", "solve", "inv")
def test_more_rows_than_the_block_has_threads(backend, op):
    operands = op.sample(batch=(1,), n=293)
    op.verify(operands, run(backend, op, *operands))


@on_gpus
@operations_named(*(op.name for op in OPS if op.singular == "fails"))
def test_failures_in_any_panel_stay_with_their_matrix(backend, op):
    operands = op.sample(batch=(4,), n=67)
    make_singular(operands[0], 0, pivot=2)
    make_singular(operands[0], 1, pivot=66)
    operands[0][2, -1, 40] = np.inf
    result, status = run(backend, op, *operands, errors="status")
    assert_status(status, [2, 66, -1, 0])
    assert_all_nan(result[:3])
    assert_same_bits(result[3:], run(backend, op, *take(operands, slice(3, None))))


@on_gpus
def test_rectangular_matrices(backend):
    for shape in ((90, 35), (35, 90)):
        a = mixed_rectangular(*shape, "float32")[::9]
        checks.lu_factor(a, *run(backend, mm.lu_factor, a))
        for mode in ("reduced", "complete"):
            checks.qr(a, *run(backend, mm.qr, a, mode=mode))
    b = a.mT[..., :3] + a.mT[..., ::-1, :3]
    checks.lstsq(a.mT, b, *run(backend, mm.lstsq, a.mT, b))
    checks.lstsq(a, b[:, :35], *run(backend, mm.lstsq, a, b[:, :35]))


@on_gpus
def test_the_adjoint_system_from_lu_factors(backend):
    operands = OPERATIONS["lu_solve"].sample("complex64", batch=(2,), n=67)
    checks.lu_solve_adjoint(*operands, run(backend, mm.lu_solve, *operands, adjoint=True))


@on_gpus
def test_upper_and_unit_triangles(backend):
    a, b = OPERATIONS["solve_triangular"].sample("complex64", batch=(2,), n=67)
    unit = np.tril(a, -1) + np.eye(67, dtype=a.dtype)
    hidden = np.where(np.tri(67, k=-1), a, np.nan)
    x = run(backend, mm.solve_triangular, adjoint(hidden), b, upper=True, unitriangular=True)
    checks.solve(adjoint(unit), b, x)


@on_gpus
def test_sizes_and_a_result_in_place(backend):
    (a,) = OPERATIONS["inv"].sample(batch=(2,), n=200)
    memory = backend.array(a)
    with mm.tuning.forced(BY_PANELS):
        mm.inv(memory, out=memory, sizes=backend.array(np.int32([200, 40])))
    x = backend.fetch(memory)
    checks.inv(a[0], x[0])
    checks.inv(a[1, :40, :40], x[1, :40, :40])
    assert not x[1, 40:].any()
    assert not x[1, :, 40:].any()


@on_gpus
@operations_named(*(op.name for op in OPS if op.takes_sizes))
def test_each_matrix_is_done_at_its_own_size(backend, op):
    operands = op.sample(batch=(4,), n=67)
    result, status = run(backend, op, *operands, sizes=np.int32([33, 0, 68, 67]), errors="status")
    assert_status(status, [0, 0, -3, 0])
    assert_all_nan(take(result, 2))
    op.verify(take(operands, 3), take(result, 3))
    alone = run(backend, op, *(x[0, :33, :33] for x in operands))
    for whole, block in zip(as_tuple(take(result, 0)), as_tuple(alone), strict=True):
        expected = np.zeros_like(whole)
        expected[tuple(map(slice, block.shape))] = block
        assert_same_bits(whole, expected)


@sweep(
    "rows, dtype, warps",
    emulator=[(200, "complex128", 2), (700, "complex128", 2)],
    gpu=[(200, "complex128", 2), (700, "complex128", 2), (3001, "float32", 16)],
)
def test_panels_too_tall_for_registers_and_for_shared_memory(backend, rows, dtype, warps):
    a = mixed_rectangular(rows, 35, dtype)[:2]
    with mm.tuning.forced(BY_PANELS._replace(q=warps)):
        checks.lu_factor(a, *backend.run(mm.lu_factor, a))
        checks.qr(a, *backend.run(mm.qr, a))


@on_gpus
@operations_named("cholesky_solve", "solve_triangular", "lu_solve", "solve", "solve:pos")
def test_a_right_hand_side_that_is_not_finite_spoils_only_its_column(backend, op):
    *matrix, b = op.sample(batch=(2,), n=67, k=37)
    clean = run(backend, op, *matrix, b)
    b[0, 66, 35] = np.inf
    x, status = run(backend, op, *matrix, b, errors="status")
    assert_status(status, [-1, 0])
    assert_all_nan(x[0, :, 35])
    x[0, :, 35] = clean[0, :, 35]
    assert_same_bits(x, clean)


@sweep(
    "op, dtype",
    emulator=[(OPERATIONS[name], "float32") for name in ("cholesky", "solve_triangular", "inv")],
    gpu=[(op, "float32") for op in OPS],
)
def test_the_layout_and_the_stored_type_change_no_bit(backend, op, dtype):
    halves = [x.astype("float16") if x.dtype.kind == "f" else x for x in op.sample(dtype, (1,), 72, k=40)]
    plain = [x.astype(dtype) if x.dtype.kind == "f" else x for x in halves]
    expected = run(backend, op, *plain)
    turned = [np.ascontiguousarray(x.mT).mT if x.ndim == 3 else x for x in plain]
    assert_same_bits(run(backend, op, *turned), expected)
    rounded = tuple(x.astype("float16") if x.dtype.kind == "f" else x for x in as_tuple(expected))
    assert_same_bits(as_tuple(run(backend, op, *halves)), rounded)


@sweep("op", gpu=[(op,) for op in OPS if op.name != "pinv"])
def test_spare_blocks_help_with_a_few_large_matrices(backend, op):
    operands = op.sample(batch=(3,), n=600, k=100)
    result = run(backend, op, *operands)
    op.verify(operands, result)
    assert_same_bits(run(backend, op, *take(operands, slice(1, 2))), take(result, slice(1, 2)))


@sweep(
    "op, k, dtype",
    emulator=[(OPERATIONS["cholesky_solve"], 1, "float32"), (OPERATIONS["lu_solve"], 3, "complex128")],
    gpu=[(op, k, dtype) for op in OPS if op.solves for k, dtype in ((1, "float32"), (3, "complex128"))],
)
def test_few_right_hand_sides(backend, op, k, dtype):
    for n in (67, 160):
        operands = op.mixed(dtype, n, k=k, limit=7)
        op.verify(operands, run(backend, op, *operands))


@on_gpus
def test_the_rank_is_right_on_both_sides_of_the_tolerance(backend):
    # The first needs the sharper bound on the condition, and the second is past every bound.
    q = np.linalg.qr(gaussian((2, 80, 67), "float64")).Q
    a = (q * np.array([[1] * 67, [1] * 66 + [0.005]])[:, None]).astype("float32")
    x, rank = run(backend, mm.lstsq, a, a[..., :1], rtol=0.01)
    assert rank.tolist() == [67, 66]
    np.testing.assert_allclose(x, np.broadcast_to(np.eye(67, 1), x.shape), atol=1e-5)


@on_gpus
def test_interchanges_of_more_rows_than_shared_memory_holds(backend):
    n = 900
    order = np.random.default_rng(0).integers(np.arange(n), n).astype("int32")
    b = gaussian((n, 2), "complex128")
    x = run(backend, mm.lu_solve, np.eye(n, dtype=b.dtype), order, b)
    for k, other in enumerate(order):
        b[[k, other]] = b[[other, k]]
    assert_same_bits(x, b)


def test_a_forced_kernel_need_fit_only_the_pieces():
    a, b = [DeviceArray.placeholder((1000, 128, 128), np.dtype("float64"), 90)] * 2
    (step,) = mm.explain(mm.cholesky_solve, a, b).steps
    on_chip = next(choice for choice in step.candidates if choice.route == "registers")
    with mm.tuning.forced(on_chip):
        assert mm.explain(mm.cholesky_solve, a, b).steps[0].choice == on_chip
