"""`polar` of rectangular matrices, and the nearest rotation."""

import numpy as np
import pytest
import scipy.linalg
from support.arrays import DTYPES, assert_all_nan, assert_status, roundoff, take
from support.backends import sweep
from support.matrices import Source, mixed_rectangular
from support.operations import OPERATIONS, N

import manymat as mm
from support import checks, reference

SHAPES = [(7, 3), (3, 7), (1, 2), (2, 1), (18, 17), (17, 18), (90, 20), (20, 100), (3000, 3)]
ROTATING = [(*shape, DTYPES[i % 4]) for i, shape in enumerate(SHAPES)]


@sweep(
    "m, n, dtype",
    cpu=[(*shape, dtype) for shape in SHAPES for dtype in DTYPES],
    emulator=[ROTATING[i] for i in (0, 1, 5, 7)],
    gpu=ROTATING,
)
def test_rectangular_matrices(backend, m, n, dtype):
    a = mixed_rectangular(m, n, dtype)[:: 1 if backend.name != "emulator" and m < 100 else 11]
    a[1, -1, 0] = np.nan
    result, status = backend.run(mm.polar, a, errors="status")
    assert (result.unitary.shape, result.positive.shape) == (a.shape, (len(a), n, n))
    assert_status(status, -1 * (np.arange(len(a)) == 1))
    assert_all_nan(take(result, 1))
    checks.polar(*take((a, *result), status == 0))


@sweep(
    "m, n, dtype",
    cpu=[(m, n, dtype) for m, n in ((N, N), (7, 3), (3, 7), (70, 70)) for dtype in DTYPES],
    emulator=[(N, N, "complex128")],
    gpu=[(N, N, "complex128"), (130, 130, "float32")],
)
def test_against_scipy(backend, m, n, dtype):
    source, short = Source(dtype), min(m, n)
    a = source.unitary(max(m, n), short) @ source.with_singular_values(source.near_one(short))
    a = (a if m >= n else a.T).astype(dtype)
    for found, exact in zip(
        backend.run(mm.polar, a), scipy.linalg.polar(reference.in_double(a)), strict=True
    ):
        assert np.linalg.norm(found - exact, 1) < 200 * n * roundoff(dtype) * np.linalg.norm(exact, 1)


@sweep(
    "n, dtype",
    cpu=[(n, dtype) for n in (1, 2, 3, 4, 17, 70) for dtype in DTYPES[:2]],
    emulator=[(N, "float32"), (N, "float64"), (130, "float32")],
    gpu=[(3, "float32"), (N, "float64"), (33, "float32"), (130, "float32")],
)
def test_the_nearest_rotation_of_every_kind_of_matrix(backend, n, dtype):
    (a,) = OPERATIONS["polar"].mixed(dtype, n, limit=None if n < 100 else 1)
    a = np.concatenate([a, a * np.array([-1] + [1] * (n - 1), dtype)])
    checks.polar(a, *backend.run(mm.polar, a, proper=True), proper=True)


def test_the_rotation_between_points_in_a_plane(backend):
    source = Source("float32")
    rotations = source.unitary(40, N, N)
    rotations[..., 0] *= np.sign(np.linalg.det(rotations))[:, None]
    points = source.unitary(40, N, N - 1)
    a = (rotations @ points @ points.swapaxes(-1, -2)).astype("float32")
    found = backend.run(mm.polar, a, proper=True).unitary
    np.testing.assert_allclose(found, rotations, atol=200 * N * roundoff("float32"))


@pytest.mark.parametrize("shape", [(0, 1), (0, 3), (3, 0), (0, 100)], ids=str)
def test_an_empty_matrix_has_a_positive_factor_of_zeros(backend, shape):
    unitary, positive = backend.run(mm.polar, np.zeros((2, *shape), "float32"))
    assert unitary.shape == (2, *shape)
    np.testing.assert_array_equal(positive, np.zeros((2, shape[1], shape[1]), "float32"), strict=True)


def test_a_rotation_needs_a_real_square_matrix():
    with pytest.raises(ValueError, match=r"polar: a .*proper needs square"):
        mm.polar(np.ones((3, 2)), proper=True)
    with pytest.raises(TypeError, match=r"polar: a .*proper needs real"):
        mm.polar(np.eye(3, dtype=complex), proper=True)
