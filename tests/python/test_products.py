"""What is particular to matmul and gemm."""

import itertools

import numpy as np
import pytest
from support.arrays import DTYPES, assert_same_bits, dirty, roundoff
from support.backends import bfloat16, on, sweep
from support.matrices import gaussian
from support.operations import BATCH, OPERATIONS, K, N

import manymat as mm
from support import checks, layouts

GEMM = OPERATIONS["gemm"]
SHAPES = [
    *((n, n, n) for n in (1, 2, 3, 4, 8, 16, 17, 32, 64, 65, 130)),
    *[(2, 3, 4), (1, 9, 1), (9, 1, 9), (22, 64, 22), (3, 1000, 2), (1000, 6, 6), (6, 6, 1000), (33, 7, 70)],
]


def factors(m, k, n, dtype, batch=(7,)):
    return gaussian((*batch, m, k), dtype), gaussian((*batch, k, n), dtype, seed=1)


@sweep(
    "m, k, n, dtype",
    cpu=[(*shape, dtype) for shape in SHAPES for dtype in DTYPES],
    emulator=[(2, 3, 4, "float64"), (1, 9, 1, "float32"), (33, 7, 70, "complex64")],
    gpu=[(*shape, DTYPES[i % 4]) for i, shape in enumerate(SHAPES)],
)
def test_any_shape(backend, m, k, n, dtype):
    a, b = factors(m, k, n, dtype, (7 if m * k * n < 10**5 else 2,))
    result = backend.run(mm.matmul, a, b)
    assert (result.shape, result.dtype) == ((len(a), m, n), a.dtype)
    checks.matmul(a, b, result)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("m", [1, 2, 3, 4, 7, 13, 70])
def test_rows_of_every_length_are_scaled_and_added_once(m, dtype):
    """On the CPU, rows go in blocks that overlap at the edges."""
    for k, n in itertools.product([1, 20], [3, 5, 9, 17, 33, 70, 1030]):
        a, b = factors(m, k, n, dtype, (3,))
        c = gaussian((3, m, n), dtype, seed=2)
        GEMM.check(a, b, c, GEMM(a, b, c))
        GEMM.check(a, b, np.broadcast_to(c[0, 0], c.shape), GEMM(a, b, c[0, 0]))
        total = c.copy()
        GEMM.check(a, b, c, GEMM(a, b, total, out=total))
        checks.matmul(a, b, mm.matmul(a, b))


@on("numpy", "torch-cuda")
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_large_products_with_every_mix_of_layouts(backend, dtype):
    """Vendor routines take some layouts as they are, and need others copied."""
    a, b = factors(130, 70, 66, dtype, (2,))
    c = gaussian((2, 130, 66), dtype, seed=2)
    for mix in itertools.product([layouts.padded, layouts.transposed, layouts.every_second], repeat=3):
        views = [layouts.place(backend, x, layout) for x, layout in zip((a, b, c), mix, strict=True)]
        GEMM.check(a, b, c, backend.fetch(GEMM(*views, out=views[2])))


@on("torch-cuda")
@pytest.mark.parametrize("n", [32, 256])
def test_float32_is_never_tf32(backend, n):
    # Errors of random entries average out. These all lose the same low bits in TF32.
    a = np.full((4, n, n), 1 + 2.0**-12 + 2.0**-13, "float32")
    before = backend.torch.get_float32_matmul_precision()
    backend.torch.set_float32_matmul_precision("high")
    try:
        checks.matmul(a, a, backend.run(mm.matmul, a, a))
    finally:
        backend.torch.set_float32_matmul_precision(before)


@sweep(
    "m, k, n",
    cpu=[(22, 64, 22), (3, 1000, 2), (130, 130, 130)],
    emulator=[(2, 300, 2)],
    gpu=[(22, 64, 22), (3, 1000, 2), (130, 130, 130)],
)
@pytest.mark.parametrize(("name", "unit"), [("float16", roundoff("float16")), ("bfloat16", 2.0**-8)])
def test_half_precision_accumulates_in_float32(backend, m, k, n, name, unit):
    dtype = bfloat16() if name == "bfloat16" else name
    a, b = (abs(x).astype(dtype) for x in factors(m, k, n, "float32", (3,)))
    result = backend.run(mm.matmul, a, b)
    assert result.dtype == a.dtype
    checks.half_matmul(a, b, result, unit)


@pytest.mark.parametrize("function", ["matmul", "gemm"])
@pytest.mark.parametrize(
    "shapes", [((N,), (N,)), ((N,), (N, K)), ((N, N), (N,)), ((N,), (7, N, K)), ((2, 3, N, N), (N,))], ids=str
)
def test_vectors_follow_numpy(backend, function, shapes):
    a, b = (np.rint(4 * gaussian(shape, "float32", seed)) for seed, shape in enumerate(shapes))  # exact sums
    np.testing.assert_array_equal(backend.run(getattr(mm, function), a, b), np.asarray(a @ b), strict=True)


@pytest.mark.parametrize(("m", "k", "n"), [(0, 3, 2), (3, 0, 2), (3, 2, 0)])
def test_empty_dimensions(backend, m, k, n):
    a, b = factors(m, k, n, "float32")
    c = gaussian((7, m, n), "float32")
    assert_same_bits(backend.run(mm.matmul, a, b, out=dirty(c.shape, c.dtype)), np.zeros_like(c))
    assert_same_bits(backend.run(mm.gemm, a, b, c, beta=2), 2 * c)


@pytest.mark.parametrize("m", [1, 4, 31])
def test_a_sum_of_no_terms_reads_nothing(m):
    a, b = (np.full(shape, np.nan, "float32") for shape in ((2, m, 1), (2, 1, 31)))
    assert_same_bits(mm.matmul(a[..., :0], b[:, :0]), np.zeros((2, m, 31), "float32"))


def test_non_finite_entries_spread_as_arithmetic_says(backend):
    a, b = np.ones((3, N, N), "float32"), np.ones((3, N, K), "float32")
    a[0, 1, 2], b[2, 4, 0] = np.nan, np.inf
    expected = np.full((3, N, K), N, "float32")
    expected[0, 1, :], expected[2, :, 0] = np.nan, np.inf
    np.testing.assert_array_equal(backend.run(mm.matmul, a, b), expected)


def test_gemm_defaults_to_the_plain_product(backend):
    a, b, _ = GEMM.sample()
    checks.matmul(a, b, backend.run(mm.gemm, a, b))
    checks.gemm(a, b, np.zeros(()), backend.run(mm.gemm, a, b, alpha=-3), alpha=-3, beta=0)


@sweep("n", cpu=[(3,), (N,), (130,)], emulator=[(N,)], gpu=[(N,), (130,)])
def test_c_is_not_read_when_beta_is_zero(backend, n):
    a, b, c = GEMM.sample(batch=(3,), n=n)
    checks.matmul(a, b, backend.run(mm.gemm, a, b, dirty(c.shape, c.dtype)))


def test_complex_scalars(backend):
    a, b, c = GEMM.sample("complex128")
    scalars = {"alpha": 0.1 - 2j, "beta": 1j / 3}  # neither survives a detour through float32
    checks.gemm(a, b, c, backend.run(mm.gemm, a, b, c, **scalars), **scalars)


def test_scalars_do_not_widen_the_result(backend):
    a, b, c = GEMM.sample()
    result = backend.run(mm.gemm, a, b, c, alpha=np.float64(0.5), beta=2)
    assert result.dtype == np.float32
    checks.gemm(a, b, c, result, alpha=0.5, beta=2)


def test_an_imaginary_scalar_is_never_dropped():
    a, b, _ = GEMM.sample()
    try:
        result = mm.gemm(a, b, alpha=1j)
    except (TypeError, ValueError) as error:
        assert "alpha" in str(error)
    else:
        checks.gemm(a, b, np.zeros(()), result, alpha=1j, beta=0)


@pytest.mark.parametrize("shape", [(N, K), (1, N, K), (2, BATCH, N, K)], ids=str)
def test_the_batch_of_c_broadcasts(backend, shape):
    a, b, _ = GEMM.sample()
    operands = a, b, gaussian(shape, "float32")
    GEMM.verify(operands, backend.run(GEMM, *operands))


def test_beta_without_c_is_refused():
    a, b, _ = GEMM.sample()
    with pytest.raises((ValueError, TypeError), match=r"(?s)gemm.*\bc\b"):
        mm.gemm(a, b, beta=1)
