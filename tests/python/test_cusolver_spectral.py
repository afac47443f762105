"""Spectral decompositions that go to cuSOLVER."""

import ctypes
import os

import numpy as np
import pytest
from support.arrays import (
    DTYPES,
    adjoint,
    assert_all_nan,
    assert_same_bits,
    assert_status,
    take,
    ulp,
    with_nan_above_diagonal,
)
from support.backends import on, sweep
from support.matrices import Source, gaussian, mixed_rectangular
from support.operations import OPERATIONS, operations_named
from test_cusolver import VENDOR, call, on_gpus, placeholder, run

import manymat as mm
from manymat.device_array import DeviceArray
from support import checks, layouts, processes

DECOMPOSITIONS = "eigh", "eigh:general", "svd", "eig"
NAMES = *DECOMPOSITIONS, "eigvalsh", "svdvals", "cond", "matrix_rank", "pinv", "eigvals"
OPS = [OPERATIONS[name] for name in NAMES]


def emulated(name):
    return ctypes.c_int.in_dll(ctypes.CDLL(os.environ["MANYMAT_LIBCUSOLVER"]), f"manymat_{name}")


@sweep(
    "op, n, dtype",
    emulator=[(op, 19, dtype) for op in OPS for dtype in DTYPES],
    gpu=[(op, n, dtype) for op in OPS for n, dtype in zip((70, 48, 37, 33), DTYPES, strict=True)],
)
def test_every_kind_of_matrix(backend, op, n, dtype):
    operands = op.mixed(dtype, n, limit=40 if op.name == "eigvals" else None)
    assert call(op.explain, *backend.arrays(operands)).steps[0].choice == VENDOR
    op.verify(operands, run(backend, op, *operands))
    # One matrix takes another routine than several.
    for index in range(3):
        one = take(operands, slice(index, index + 1))
        op.verify(one, run(backend, op, *one))


@sweep(
    "op, n",
    emulator=[(OPERATIONS[name], 140) for name in DECOMPOSITIONS],
    gpu=[(OPERATIONS[name], 530) for name in (*DECOMPOSITIONS, "eigvalsh", "svdvals", "pinv")],
)
def test_one_large_matrix_prints_nothing_and_repeats_its_bits(backend, op, n, capfd):
    operands = op.sample(batch=(1,), n=n)
    result = run(backend, op, *operands)
    op.verify(operands, result)
    assert_same_bits(run(backend, op, *operands), result)
    assert capfd.readouterr() == ("", "")


@sweep("n", emulator=[(42,)], gpu=[(294,)])
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@operations_named("eigh", "svd")
def test_clustered_glued_and_low_rank_spectra(backend, op, n, dtype):
    source = Source(dtype)
    g = source.gaussian(n, 3)
    glue = np.where(np.arange(1, n) % 21 == 0, np.sqrt(ulp(dtype)), 1)
    glued = np.diag(abs(np.arange(n) % 21 - 10)) + np.diag(glue, 1) + np.diag(glue, -1)
    clustered = source.with_eigenvalues(1 + ulp(dtype) * np.arange(n))
    a = np.stack([glued, clustered, g @ adjoint(g), np.ones((n, n)), np.zeros((n, n))]).astype(dtype)
    op.verify([a], run(backend, op, a))
    op.verify([a[3]], run(backend, op, a[3]))


@on_gpus
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(45, 11), (11, 45), (1, 3), (3, 1)], ids=str)
def test_rectangular_matrices(backend, shape, dtype):
    a = mixed_rectangular(*shape, dtype)[::5]
    for full in (True, False):
        u, s, vh = run(backend, mm.svd, a, full_matrices=full)
        assert (u.shape[-1], vh.shape[-2]) == (shape if full else (min(shape),) * 2)
        checks.svd(a, u, s, vh)
    checks.svdvals(a, run(backend, mm.svdvals, a))
    checks.pinv(a, run(backend, mm.pinv, a))


@on_gpus
@operations_named(*NAMES)
def test_a_matrix_that_is_not_finite_fails_alone(backend, op):
    operands = op.sample(batch=(6,), n=19)
    operands[0][0] = np.nan
    operands[-1][2, -1, 17] = np.inf
    result, status = run(backend, op, *operands, errors="status")
    assert_status(status, [-1, 0, -1, 0, 0, 0])
    assert_all_nan(take(result, [0, 2]))
    op.verify(take(operands, [1, 3, 4, 5]), take(result, [1, 3, 4, 5]))
    assert_same_bits(run(backend, op, *operands), result)


@on_gpus
@pytest.mark.parametrize("count", [5, 12])
def test_a_b_that_is_not_positive_definite_fails_alone(backend, count):
    a, b = OPERATIONS["eigh:general"].sample(batch=(count,), n=19)
    b[0, 2, 2], b[1, -1], b[2] = -1, 0, 0
    b[3] = np.diag([1] * 18 + [1e-44])
    (w, v), status = run(backend, mm.eigh, a, b, errors="status")
    assert_status(status, [3, 19, 1, -3] + [0] * (count - 4))
    assert_all_nan((w[:4], v[:4]))
    checks.eigh_general(a[4:], b[4:], w[4:], v[4:])
    with pytest.raises(mm.LinAlgError, match="b that is not positive definite"):
        run(backend, mm.eigh, a, b)


@on_gpus
def test_one_triangle_is_read_and_b_has_any_scale(backend):
    a, b = OPERATIONS["eigh:general"].sample("complex64", batch=(), n=19)
    b = (b * np.array([1e-30, 2e-30, 1, 1e30])[:, None, None]).astype(b.dtype)
    hidden = [with_nan_above_diagonal(x) for x in (a, b)]
    for x in hidden:
        x.imag[..., range(19), range(19)] = np.nan
    checks.eigh(a, *run(backend, mm.eigh, adjoint(hidden[0]), upper=True))
    w, v = run(backend, mm.eigh, *hidden)
    checks.eigh_general(a, b, w, v)
    values = run(backend, mm.eigvalsh, *map(adjoint, hidden), upper=True)
    assert (abs(values - w) <= 50 * 19 * ulp(w.dtype) * abs(w).max(axis=-1, keepdims=True)).all()


@on_gpus
@pytest.mark.parametrize("layout", layouts.LAYOUTS)
@operations_named("eigh", "svd")
def test_any_layout_gives_the_same_bits(backend, op, layout):
    operands = op.sample("complex64", batch=(3,), n=19)
    placed = [layouts.place(backend, x, layout) for x in operands]
    assert_same_bits(backend.fetch(call(op, *placed)), run(backend, op, *operands))


@on_gpus
@operations_named("eigh", "svd", "pinv")
def test_other_precisions_are_rounded_once(backend, op):
    (a,) = op.sample(batch=(2,), n=19)
    for stored, computed, options in (
        ("float16", "float32", {}),
        ("float32", "float64", {"precision": "double"}),
    ):
        wide = take(run(backend, op, a.astype(stored).astype(computed)), ...)
        assert_same_bits(run(backend, op, a.astype(stored), **options), [x.astype(stored) for x in wide])


@on_gpus
def test_ranks_conditions_and_tolerances(backend):
    a = np.stack([np.diag(x) for x in ([4, 2, 1, 1, 1], [4, 2, 1, 0, 1], [0] * 5)]).astype("float32")
    np.testing.assert_allclose(run(backend, mm.cond, a), [4, np.inf, np.inf], rtol=1e-5)
    np.testing.assert_array_equal(run(backend, mm.matrix_rank, a), [5, 4, 0])
    each = np.array([0, 0.3, 2, -1, np.nan])
    rank, status = run(backend, mm.matrix_rank, a[0], rtol=each, errors="status")
    np.testing.assert_array_equal(rank, [5, 2, 0, -1, -1])
    assert_status(status, [0, 0, 0, -3, -3])
    x, status = run(backend, mm.pinv, a[0], rtol=each, errors="status")
    np.testing.assert_allclose(x[1], np.diag([0.25, 0.5, 0, 0, 0]), atol=1e-5)
    assert_status(status, [0, 0, 0, -3, -3])
    assert_all_nan(x[3:])


@on_gpus
def test_real_input_gives_exact_conjugate_pairs_and_real_vectors(backend):
    w, v = run(backend, mm.eig, gaussian((3, 37, 37), "float32"))
    matrix, lower = np.nonzero(w.imag < 0)
    assert len(matrix) > 30
    np.testing.assert_array_equal(w[matrix, lower + 1], w[matrix, lower].conj())
    np.testing.assert_array_equal(v[matrix, :, lower + 1], v[matrix, :, lower].conj())
    assert not v.mT[w.imag == 0].imag.any()


@on_gpus
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_eig_keeps_the_residual_that_balancing_would_spoil(backend, dtype):
    rng, shape = np.random.default_rng(0), (60, 9, 9)
    a = (gaussian(shape, dtype) * 10 ** rng.uniform(-9, 9, shape) * (rng.random(shape) < 0.7)).astype(dtype)
    a[0] = np.triu(gaussian((9, 9), dtype)) + ulp(dtype) ** 1.5 * np.tri(9, k=-1)
    checks.eig(a, *run(backend, mm.eig, a))


@on("emulator")
@operations_named(*NAMES)
def test_a_routine_that_does_not_converge_gets_one_more_try(backend, op):
    operands = op.sample("complex64", batch=(3,), n=19)
    calls, faults = emulated("solver_calls"), emulated("solver_faults")
    calls.value = 0
    run(backend, op, *operands)
    assert calls.value == (1 if op.reads == "hermitian" else 3)
    faults.value = 1
    op.verify(operands, run(backend, op, *operands))
    faults.value = 2
    result, status = run(backend, op, *take(operands, [0]), errors="status")
    assert_status(status, [-2])
    assert_all_nan(result)


@on_gpus
def test_more_matrices_than_a_round_holds(backend):
    count = 8200 if backend.name == "emulator" else 40_001
    a = gaussian((count, 2, 2), "float32") * np.geomspace(1e-9, 1e9, count, dtype="float32")[:, None, None]
    checks.eigvalsh(a, run(backend, mm.eigvalsh, a))


@on_gpus
def test_explain_tells_of_the_wait_the_limits_and_the_workspace(backend):
    assert not call(mm.explain, mm.inv, placeholder(1, 2048, 2048)).may_wait
    for function in (mm.eigh, mm.svd, mm.svdvals, mm.pinv, mm.eig):
        for count in (1, 100_000):
            plan = call(mm.explain, function, placeholder(count, 512, 512))
            assert plan.may_wait
            assert "cuSOLVER" in plan.kernel
            assert plan.workspace_bytes <= 3 * 2**30
        assert not call(mm.explain, function, placeholder(1, 30_000, 30_000)).may_wait
    sizes = DeviceArray.placeholder((1,), np.dtype("int32"), None)
    assert not call(mm.explain, mm.eigh, placeholder(1, 512, 512), sizes=sizes).may_wait
    assert not call(mm.explain, mm.lstsq, placeholder(1, 300, 512), placeholder(1, 300, 1)).may_wait


@on("torch-cuda")
def test_capture_gets_a_clear_error(backend):
    torch = backend.torch
    a = backend.array(gaussian((130, 130), "float32"))
    good = backend.fetch(call(mm.eigh, a))
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        a.mul_(1)
        with pytest.raises(RuntimeError, match="cannot be captured"):
            call(mm.eigh, a)
    assert_same_bits(backend.fetch(call(mm.eigh, a)), good)


IN_THE_EMULATOR = """
    import numpy as np, manymat as mm, pytest
    from manymat.device_array import DeviceArray
    from test_cusolver_spectral import call, emulated, placeholder

    def waits(function, count=1):
        return call(mm.explain, function, placeholder(count, 300, 300)).may_wait
"""


@on("emulator")
def test_an_old_release_leaves_to_our_kernels_what_it_lacks(backend):
    script = """
    emulated("solver_version").value = {}
    print(waits(mm.eigh), waits(mm.svd, 2), waits(mm.eigh, 2), waits(mm.eig))
    """
    assert processes.run(IN_THE_EMULATOR + script.format(11070)) == "True True False False"
    assert processes.run(IN_THE_EMULATOR + script.format(11071)) == "True True True True"


@on("emulator")
def test_libraries_that_could_not_start_in_a_capture_start_later(backend):
    script = """
    a = DeviceArray.from_numpy(np.eye(3, dtype="float32"))
    for is_capturing in (1, 0, 1):
        emulated("is_capturing").value = is_capturing
        print(waits(mm.eigh))
    with pytest.raises(RuntimeError, match="eigh: .* cannot be captured"):
        call(mm.eigh, a, errors="nan")
    """
    assert processes.run(IN_THE_EMULATOR + script).split() == ["False", "True", "True"]
