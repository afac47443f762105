"""Eigenvalues and singular values by panels: condensed forms, divide and conquer, and windowed sweeps."""

import numpy as np
import pytest
from support.arrays import DTYPES, adjoint, assert_all_nan, assert_same_bits, assert_status, take
from support.backends import sweep
from support.matrices import Source, gaussian, mixed_rectangular
from support.operations import OPERATIONS, operations_named
from support.panels import on_gpus, run

import manymat as mm
from support import checks

NAMES = ("eigh", "eigh:general", "svd", "eig", "eigvalsh", "svdvals", "eigvals", "matrix_rank")
OPS = [OPERATIONS[name] for name in NAMES]


@sweep(
    "op, n, dtype",
    emulator=[(op, 35, DTYPES[i % 4]) for i, op in enumerate(OPS)]
    + [(OPS[0], 67, "complex64"), (OPS[3], 35, "float32")],
    gpu=[(op, n, dtype) for op in OPS for n, dtype in zip((130, 97, 128, 67), DTYPES, strict=True)],
)
def test_every_kind_of_matrix(backend, op, n, dtype):
    operands = op.mixed(dtype, n, limit=7 if backend.name == "emulator" else None)
    op.verify(operands, run(backend, op, *operands))


def hard_bands(n, dtype):
    """Tridiagonal matrices on which fast methods lose orthogonality. A reduction leaves them as they are."""
    source, index = Source(dtype), np.arange(n)
    wilkinson, ones = abs(index % 21 - 10.0), np.ones(n)
    bands = [
        (wilkinson, np.where(index % 21 == 20, glue, 1)) for glue in (1e-2, source.ulp**0.5, 30 * source.ulp)
    ]
    bands += [(abs(index - (n - 1) / 2), ones), (2 * ones, ones), (0 * ones, ones)]
    bands += [(ones, size * source.ulp * ones) for size in (1, 3, 100)]
    for grades in (np.geomspace(1, source.ulp**2, n), source.ulp ** source.rng.random(n)):
        bands += [
            (grades, grades),
            (grades[::-1], grades[::-1] / 3),
            (grades, source.rng.permutation(grades)),
        ]
    bands.append((np.where(index % 3 == 0, 0, 1), ones))
    return np.stack([np.diag(d) + np.diag(e[:-1], -1) for d, e in bands]).astype(dtype)


@sweep(
    "n, dtype",
    emulator=[(45, "float32")],
    gpu=[(n, dtype) for n in (100, 257) for dtype in DTYPES] + [(512, "float32")],
)
def test_glued_clustered_and_graded_spectra(backend, n, dtype):
    a = hard_bands(n, dtype)
    checks.eigh(a, *run(backend, mm.eigh, a))
    checks.svd(a.mT, *run(backend, mm.svd, a.mT))
    if backend.name != "emulator":
        q = Source(dtype).unitary(n, n)
        dense = (q @ (a + adjoint(np.tril(a, -1))) @ adjoint(q)).astype(dtype)
        checks.eigh(dense, *run(backend, mm.eigh, dense))
        checks.svd(dense, *run(backend, mm.svd, dense))


@on_gpus
def test_a_diagonal_matrix_keeps_every_digit(backend):
    values = (np.geomspace(1e-25, 1, 37) * (-1) ** np.arange(37)).astype("float32")
    values[5] = 0
    assert np.array_equal(run(backend, mm.eigvalsh, np.diag(values)), np.sort(values))
    assert np.array_equal(run(backend, mm.svdvals, np.diag(values)), np.sort(abs(values))[::-1])
    assert run(backend, mm.cond, np.diag(values)) == np.inf


@on_gpus
@pytest.mark.parametrize("shape", [(90, 35), (35, 90)], ids=str)
def test_rectangular_matrices(backend, shape):
    a = mixed_rectangular(*shape, "complex64")[:: 23 if backend.name == "emulator" else 1]
    for full in (True, False):
        checks.svd(a, *run(backend, mm.svd, a, full_matrices=full))
    checks.pinv(a, run(backend, mm.pinv, a))


@on_gpus
@operations_named("eigh", "svd", "eig")
def test_a_matrix_that_is_not_finite_disturbs_no_other(backend, op):
    operands = op.sample(batch=(3,), n=35)
    operands[0][0, -1, 3], operands[0][1, 20, 20] = np.inf, np.nan
    result, status = run(backend, op, *operands, errors="status")
    assert_status(status, [-1, -1, 0])
    assert_all_nan(take(result, slice(2)))
    assert_same_bits(take(result, slice(2, None)), run(backend, op, *take(operands, slice(2, None))))


@on_gpus
def test_an_indefinite_b_fails_at_its_minor(backend):
    a, b = OPERATIONS["eigh:general"].sample("float64", batch=(2,), n=40)
    b[0, 36, 36] = -1
    (w, v), status = run(backend, mm.eigh, a, b, errors="status")
    assert_status(status, [37, 0])
    assert_all_nan((w[0], v[0]))
    checks.eigh_general(a[1], b[1], w[1], v[1])


@on_gpus
@operations_named("eigh", "eigh:general")
def test_each_matrix_is_done_at_its_own_size(backend, op):
    sizes = np.int32([33, 1, 2, 3, 40, 0, 41])
    operands = op.sample("float64", batch=sizes.shape, n=40)
    (w, v), status = run(backend, op, *operands, sizes=sizes, errors="status")
    assert_status(status, [0] * 6 + [-3])
    assert_all_nan((w[6], v[6]))
    for i, n in enumerate(sizes[:6]):
        op.check(*(x[i, :n, :n] for x in operands), w[i, :n], v[i, :n, :n])
        assert not any(x.any() for x in (w[i, n:], v[i, n:], v[i, :, n:]))


@on_gpus
@operations_named("eigh", "svd", "eig")
def test_the_layout_changes_no_bit(backend, op):
    (a,) = op.sample(batch=(1,), n=36)
    assert_same_bits(run(backend, op, np.ascontiguousarray(a.mT).mT), run(backend, op, a))


@sweep(
    "op, n, dtype",
    gpu=[(op, n, dtype) for op in OPS[:4] for n, dtype in ((600, "float32"), (300, "complex128"))],
)
def test_more_matrices_or_rows_than_the_usual_kernel_has_room_for(backend, op, n, dtype):
    operands = op.sample(dtype, batch=(2,), n=n)
    op.verify(operands, run(backend, op, *operands))
    many = [np.tile(x, (350, 1, 1)) for x in op.sample(dtype, batch=(2,), n=70)]
    result = run(backend, op, *many)
    op.verify(take(many, slice(2)), take(result, slice(2)))
    assert_same_bits(take(result, slice(-2, None)), take(result, slice(2)))


@sweep("n, dtype", emulator=[(40, "float32")], gpu=[(260, dtype) for dtype in DTYPES])
def test_least_squares_of_low_rank(backend, n, dtype):
    a = gaussian((2, n + 9, n // 2), dtype) @ gaussian((2, n // 2, n), dtype, seed=1)
    for matrix in (a, a.mT):
        b = gaussian((2, matrix.shape[1], 3), dtype)
        x, rank = run(backend, mm.lstsq, matrix, b)
        assert rank.tolist() == [n // 2] * 2
        checks.lstsq(matrix, b, x, rank)
        exact = np.linalg.pinv(matrix.astype("complex128"), rtol=1e-4) @ b
        assert abs(x - exact).max() < 30 * n * np.finfo(dtype).eps * abs(exact).max()
