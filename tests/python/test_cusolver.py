"""Factorisations and solves that go to cuSOLVER and cuBLAS, and the choice of that route."""

import numpy as np
import pytest
from support.arrays import DTYPES, adjoint, as_tuple, assert_all_nan, assert_same_bits, assert_status, take
from support.backends import on, sweep
from support.matrices import gaussian, mixed_rectangular
from support.operations import OPERATIONS, make_singular, operations_named

import manymat as mm
from manymat.device_array import DeviceArray
from support import checks, layouts, processes

SOLVERS = "cholesky_solve", "solve_triangular", "lu_solve", "solve", "solve:pos"
NAMES = *SOLVERS, "cholesky", "cholesky_inverse", "inv", "inv:pos", "lu_factor", "det", "slogdet", "qr"
OPS = [OPERATIONS[name] for name in NAMES]
VENDOR = mm.tuning.Choice("vendor", 1, 1, 1, "usual")
on_gpus = on("emulator", "torch-cuda")


def call(function, *operands, **options):
    with mm.tuning.forced(VENDOR):
        return function(*operands, **options)


def run(backend, function, *operands, **options):
    return call(backend.run, function, *operands, **options)


def placeholder(*shape):
    return DeviceArray.placeholder(shape, np.dtype("float32"), None)


@sweep(
    "op, n, dtype",
    emulator=[(op, 19, dtype) for op in OPS for dtype in DTYPES],
    gpu=[(op, n, dtype) for op in OPS for n, dtype in zip((130, 96, 70, 67), DTYPES, strict=True)],
)
def test_every_kind_of_matrix(backend, op, n, dtype):
    operands = op.mixed(dtype, n, k=11)
    assert call(op.explain, *backend.arrays(operands)).steps[0].choice == VENDOR
    op.verify(operands, run(backend, op, *operands))
    # Few matrices take other routines than many.
    for first in range(0, 9 if backend.name == "emulator" else len(operands[0]), 3):
        few = take(operands, slice(first, first + 3))
        op.verify(few, run(backend, op, *few))


@sweep(
    "op, n",
    emulator=[(OPERATIONS["lu_solve"], 530), (OPERATIONS["inv:pos"], 270)],
    gpu=[(op, 530) for op in OPS if "det" not in op.name],
)
def test_one_large_matrix_prints_nothing(backend, op, n, capfd):
    operands = op.sample(batch=(1,), n=n, k=1)
    op.verify(operands, run(backend, op, *operands))
    assert capfd.readouterr() == ("", "")


@on_gpus
@pytest.mark.parametrize("count", [4, 10])
@operations_named(*NAMES)
def test_failures_stay_with_their_matrix(backend, op, count):
    operands = op.sample(batch=(count,), n=37)
    good = run(backend, op, *operands)
    make_singular(operands[0], 0, pivot=2)
    make_singular(operands[0], 1, pivot=36)
    make_singular(operands[0], 2, pivot=1)
    operands[0][2, -1, 20] = np.inf
    result, status = run(backend, op, *operands, errors="status")
    assert_status(status, [*([0, 0] if op.singular == "fine" else [2, 36]), -1] + [0] * (count - 3))
    for part in as_tuple(result):
        if part.dtype.kind != "i":
            assert_all_nan(part[0 if op.singular == "fails" else 2 : 3])
    assert_same_bits(take(result, slice(3, None)), take(good, slice(3, None)))
    if op.singular == "fails":
        with pytest.raises(mm.LinAlgError):
            run(backend, op, *operands)
    run(backend, op, *take(operands, slice(2, None)))


@on_gpus
@operations_named(*SOLVERS)
def test_a_broadcast_matrix_and_a_spoilt_column(backend, op):
    *matrices, _ = op.sample("complex64", batch=(2, 1), n=37)
    b = gaussian((2, 3, 37, 70), "complex64")
    good = run(backend, op, *matrices, b)
    op.verify((*matrices, b), good)
    b[1, 1, 5, 66] = np.nan
    x, status = run(backend, op, *matrices, b, errors="status")
    assert_status(status, [[0, 0, 0], [0, -1, 0]])
    assert_all_nan(x[1, 1, :, 66])
    x[1, 1, :, 66] = good[1, 1, :, 66]
    assert_same_bits(x, good)

    make_singular(matrices[0], (0, 0), pivot=7)
    x, status = run(backend, op, *matrices, b, errors="status")
    assert_status(status, [[7, 7, 7], [0, -1, 0]])
    assert_all_nan(x[0])


@on_gpus
@operations_named(*(op.name for op in OPS if op.reads != "all"))
def test_the_other_triangle_is_not_read(backend, op):
    a, *others = op.sample("complex64", batch=(2,), n=19)
    hidden = np.where(np.tri(19), a, np.nan)
    if op.reads == "hermitian":
        hidden.imag[:, range(19), range(19)] = np.nan
    op.verify((a, *others), run(backend, op, hidden, *others))


@on_gpus
@pytest.mark.parametrize("layout", layouts.LAYOUTS)
@operations_named("cholesky", "lu_solve", "inv", "qr")
def test_any_layout_gives_the_same_bits(backend, op, layout):
    operands = op.sample("complex64", batch=(3,), n=19)
    placed = [layouts.place(backend, x, layout) for x in operands]
    assert_same_bits(backend.fetch(call(op, *placed)), run(backend, op, *operands))


@on_gpus
@operations_named("cholesky", "inv", "inv:pos", "solve")
def test_a_result_in_place_and_in_other_precisions(backend, op):
    operands = op.sample(batch=(3,), n=19)
    arrays = backend.arrays(operands)
    call(op, *arrays, out=arrays[-1], precision="double")
    op.verify(operands, backend.fetch(arrays[-1]))
    halves = [x.astype("float16") for x in operands]
    rounded = run(backend, op, *(x.astype("float32") for x in halves)).astype("float16")
    assert_same_bits(run(backend, op, *halves), rounded)


@on_gpus
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(45, 11), (11, 45), (1, 3), (3, 1)])
def test_rectangular_matrices(backend, shape, dtype):
    a = mixed_rectangular(*shape, dtype)[::4]
    checks.lu_factor(a, *run(backend, mm.lu_factor, a))
    for mode in ("complete", "reduced"):
        q, r = run(backend, mm.qr, a, mode=mode)
        checks.qr(a, q, r)
    assert_same_bits(run(backend, mm.qr, a, mode="r"), r)


@on_gpus
def test_the_adjoint_system_and_pivots_out_of_range(backend):
    lu, pivots, b = OPERATIONS["lu_solve"].mixed("complex64", 19)
    checks.lu_solve_adjoint(lu, pivots, b, run(backend, mm.lu_solve, lu, pivots, b, adjoint=True))
    pivots = pivots.astype("int64")
    pivots[:3, 4] = -1, 19, 2**32
    x, status = run(backend, mm.lu_solve, lu[:4], pivots[:4], b[:4], errors="status")
    assert_status(status, [-3, -3, -3, 0])
    assert_all_nan(x[:3])


@on_gpus
def test_upper_unit_and_right_sided_triangles(backend):
    a, b = OPERATIONS["solve_triangular"].sample("complex64", batch=(2,), n=19)
    unit = np.tril(a, -1) + np.eye(19, dtype=a.dtype)
    hidden = np.where(np.tri(19, k=-1), a, np.nan)
    x = run(backend, mm.solve_triangular, adjoint(hidden), b, upper=True, unitriangular=True)
    checks.solve(adjoint(unit), b, x)
    checks.solve(a.mT, b, run(backend, mm.solve_triangular, a, b.mT, upper=False, left=False).mT)
    checks.cholesky_solve(a, b, run(backend, mm.cholesky_solve, adjoint(a), b, upper=True))
    x = run(backend, mm.cholesky_inverse, adjoint(a), upper=True)
    checks.cholesky_inverse(a, x)
    np.testing.assert_array_equal(x, adjoint(x))


@on_gpus
def test_subnormal_pivots(backend):
    a = np.diag(np.float32([1e-40, 1, 1]))
    assert run(backend, mm.slogdet, a).logabsdet == pytest.approx(-92.1, abs=0.01)
    np.testing.assert_array_equal(run(backend, mm.lu_factor, a).lu, a)
    np.testing.assert_allclose(run(backend, mm.cholesky, a), np.sqrt(a), rtol=1e-6)
    np.testing.assert_allclose(run(backend, mm.solve, a, a), np.eye(3), rtol=1e-6)
    np.testing.assert_allclose(run(backend, mm.solve_triangular, a, a.sum(1), upper=True), 1, rtol=1e-6)


@on_gpus
def test_sizes_and_empty_matrices_stay_with_our_kernels(backend):
    a = placeholder(1, 2000, 2000)
    sizes = DeviceArray.placeholder((1,), np.dtype("int32"), None)
    assert "cuSOLVER" not in call(mm.explain, mm.cholesky, a, sizes=sizes).kernel
    assert "cuSOLVER" not in call(mm.explain, mm.solve, a, placeholder(1, 2000, 0)).kernel
    assert "cuSOLVER" not in mm.explain(mm.cholesky, placeholder(1, 50_000, 50_000)).kernel


@on_gpus
def test_regimes_and_workspace(backend):
    def regimes(n):
        return [mm.explain(mm.inv, placeholder(count, n, n)).steps[0].regime for count in (2, 3, 16, 17, 999)]

    assert regimes(64) == ["few", "few", "few", "few", "full"]
    assert regimes(65) == ["one", "several", "several", "few", "full"]
    for function in (mm.cholesky, mm.inv, mm.det, mm.qr):
        assert "cuSOLVER" in mm.explain(function, placeholder(1, 2048, 2048)).kernel
        assert "by panels" in mm.explain(function, placeholder(1000, 2048, 2048)).kernel
        for count in (1, 16, 1000):
            a = placeholder(count, 2048, 2048)
            assert mm.explain(function, a).workspace_bytes < 1.25 * 2**30
            assert call(mm.explain, function, a).workspace_bytes < 1.25 * 2**30


@on("torch-cuda")
def test_more_matrices_and_more_sides_than_a_round_holds(backend):
    a, b = OPERATIONS["solve:pos"].sample(batch=(33_000,), n=2)
    checks.solve_positive(a, b, run(backend, mm.solve, a, b, assume="pos"))
    b = gaussian((4_200_000, 2, 1), "float32")
    checks.solve_triangular(a[0], b, run(backend, mm.solve_triangular, a[0], b, upper=False))


LARGE_CALL = """
    import numpy as np, manymat as mm
    from manymat.device_array import DeviceArray
    a = DeviceArray.placeholder((2000, 2000), np.dtype("float32"), None)
    print("cuSOLVER" in mm.explain(mm.inv, a).kernel)
"""


@on_gpus
@pytest.mark.parametrize("variable", ["MANYMAT_LIBCUSOLVER", "MANYMAT_LIBCUBLAS", "NVIDIA_TF32_OVERRIDE"])
def test_our_kernels_serve_without_a_library_or_where_it_might_use_tf32(backend, variable):
    assert processes.run(LARGE_CALL, **{variable: 1}) == "False"


@on("torch-cuda")
@pytest.mark.parametrize("count", [1, 10])
@operations_named("solve", "solve:pos", "inv:pos", "qr")
def test_a_warm_call_can_be_captured(backend, op, count):
    torch = backend.torch
    operands = op.sample(batch=(count,), n=130)
    arrays = backend.arrays(op.sample(batch=(count,), n=130, seed=1))
    call(op, *arrays)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = call(op, *arrays)
    for array, values in zip(arrays, backend.arrays(operands), strict=True):
        array.copy_(values)
    graph.replay()
    assert_same_bits(backend.fetch(result), run(backend, op, *operands))


@sweep("dtype", emulator=[("float32",)], gpu=[("float32",), ("complex128",)])
def test_least_squares_goes_on_from_the_vendors_triangle(backend, dtype):
    a, b = (
        np.stack([gaussian((rows, columns), dtype, seed) for seed in range(5)])
        for rows, columns in ((150, 135), (150, 2))
    )
    assert "cuSOLVER" in call(mm.explain, mm.lstsq, *backend.arrays((a, b))).kernel
    tiny = np.finfo(dtype).tiny
    a[1], b[1] = a[1] * tiny, b[1] * tiny
    a[2, 7, 7] = np.nan
    b[3, 149, 1] = np.inf
    a[4], b[4] = a[0], 0
    (x, rank), status = run(backend, mm.lstsq, a, b, errors="status")
    assert_status(status, [0, 0, -1, -1, 0])
    checks.lstsq(a[:2], b[:2], x[:2], rank[:2])
    checks.lstsq(a[3:4], b[3:4, :, :1], x[3:4, :, :1], rank[3:4])
    assert_all_nan(x[2])
    assert_all_nan(x[3, :, 1])
    assert not x[4].any()
