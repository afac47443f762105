"""No count is special: not the limits of a CUDA grid, and not those of a 32-bit index."""

import itertools
import mmap

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits, assert_status, assert_untouched, dirty, roundoff, take
from support.backends import on, sweep
from support.matrices import gaussian
from support.operations import OPERATIONS, each_operation, operations_named

import manymat as mm
from support import checks

COUNTS = (65_535, 65_536, 262_141, 524_281)
# Batches repeat this many matrices, so that only these need a residual and the rest a comparison of bits.
# It is prime: an index that wraps at a power of two lands on a different matrix.
PERIOD = 1009


def differently_scaled(op, dtype, n=3):
    a, *others = op.sample(dtype, (PERIOD,), n)
    return ((a * np.geomspace(0.25, 4, PERIOD)[:, None, None]).astype(dtype), *others)


@sweep(
    "count, dtype",
    cpu=[(65_535, "complex64"), (65_536, "float32"), (524_281, "float32")],
    gpu=[(count, dtype) for count in COUNTS for dtype in ("float32", "complex64")],
)
@each_operation()
def test_every_matrix_is_right_and_nothing_past_the_last_is_written(backend, op, count, dtype):
    pool = differently_scaled(op, dtype)
    index = np.arange(count) % PERIOD
    operands = backend.arrays(take(pool, index))
    if op.takes_out:
        base = dirty(op.result_shapes((count + 300,), 3)[0], op.result_dtypes(dtype)[0])
        memory = backend.array(base)
        op(*operands, out=backend.view(memory, base, base[:count]))
        result, guard = np.split(backend.fetch(memory), [count])
        assert_untouched(guard)
    else:
        result = backend.fetch(op(*operands))
    op.verify(pool, take(result, slice(PERIOD)))
    assert_same_bits(result, take(result, index))


@on("numpy", "torch-cuda")
def test_a_failure_in_the_last_of_many_matrices_is_found(backend):
    a = differently_scaled(OPERATIONS["cholesky"], "float32")[0][np.arange(COUNTS[-1]) % PERIOD]
    a[-1, 2, 2] = -1
    with pytest.raises(mm.LinAlgError, match=r"524,?280") as caught:
        backend.run(mm.cholesky, a)
    assert_status(backend.fetch(caught.value.status), 3 * (np.arange(len(a)) == len(a) - 1))


@on("numpy", "torch-cuda")
@each_operation(lambda op: op.solves)
def test_half_a_million_right_hand_sides(backend, op):
    operands = op.sample(batch=(2,), n=2, k=524_281)
    op.verify(operands, backend.run(op, *operands))


@operations_named("lstsq", "matmul", "gemm")
def test_half_a_million_columns(op):
    operands = op.sample(batch=(2,), n=2, k=524_281)
    op.verify(operands, op(*operands))


@on("numpy", "torch-cuda")
@pytest.mark.parametrize("count", [20_000, 10**5, 10**6])
def test_eigh_of_many_small_matrices_needs_no_workspace(backend, count):
    op = OPERATIONS["eigh"]
    pool = differently_scaled(op, "float32")
    index = np.arange(count) % PERIOD
    a = backend.array(pool[0][index])
    assert op.explain(a).workspace_bytes == 0
    result = backend.fetch(op(a))
    op.verify(pool, take(result, slice(PERIOD)))
    assert_same_bits(result, take(result, index))


@on("torch-cuda")
def test_more_float16_products_than_a_grid_dimension(backend):
    torch, period = backend.torch, 101
    a, b = (gaussian(shape, "float32").astype("float16") for shape in ((period, 22, 64), (period, 64, 22)))
    index = torch.arange(65_537, device=backend.device) % period
    result = mm.matmul(backend.array(a)[index], backend.array(b)[index])
    # A vendor's kernel may round the pieces of a batch differently, so bound every copy of each entry.
    whole = result[: 65_537 // period * period].view(-1, period, 22, 22)
    for extreme in (whole.amin(0), whole.amax(0)):
        checks.half_matmul(a, b, backend.fetch(extreme), roundoff("float16"))
    tail = backend.fetch(result[65_537 // period * period :])
    checks.half_matmul(a[: len(tail)], b[: len(tail)], tail, roundoff("float16"))


def require_free_memory(torch, gibibytes):
    torch.cuda.empty_cache()
    if torch.cuda.mem_get_info()[0] < gibibytes * 2**30:
        pytest.skip(f"needs {gibibytes} GiB of free GPU memory")


def assert_right_in_every_copy(backend, op, n, repeats):
    torch, pool = backend.torch, differently_scaled(op, "float32", n)
    results = as_tuple(op(*(x.repeat(repeats, *[1] * (x.ndim - 1)) for x in backend.arrays(pool))))
    op.verify(pool, tuple(backend.fetch(result[-PERIOD:]) for result in results))
    for result in results:
        bits = result.view(repeats, -1).view(torch.int32)
        assert torch.equal(bits.amin(0), bits.amax(0)), f"{op} at n = {n}"


@on("torch-cuda")
def test_more_than_two_to_the_31_elements(backend):
    """One test for all cases, so that parallel workers never hold several such arrays at once."""
    require_free_memory(backend.torch, 40)
    for op, n in itertools.product(OPERATIONS.values(), (3, 16)):  # at 3, that is 2.4e8 matrices
        assert_right_in_every_copy(backend, op, n, repeats=2**31 // (PERIOD * n * n) + 2)
        backend.torch.cuda.empty_cache()


@each_operation()
@pytest.mark.parametrize("n", [3, 70])
def test_offsets_beyond_two_to_the_31_elements_on_the_cpu(op, n):
    """Only the pages that hold entries are ever touched."""
    a, *others = op.sample(batch=(2,), n=n)
    far = 2**31 // (n - 1) + 2 * n
    no_reserve = 0x4000  # which the mmap module names only from Python 3.13
    memory = mmap.mmap(-1, 4 * (2**31 + 10**5), mmap.MAP_PRIVATE | no_reserve)
    for strides in ((2**31 + 1, n, 1), (n, far, 1), (n, 1, far)):
        view = np.ndarray(a.shape, a.dtype, memory, strides=[4 * stride for stride in strides])
        view[...] = a
        op.verify([a, *others], op(view, *others))


@on("torch-cuda")
@operations_named("inv")
def test_strides_beyond_two_to_the_31_elements(backend, op):
    torch = backend.torch
    require_free_memory(torch, 12)
    (a,) = op.sample(batch=(2,))
    memory = torch.empty(2**31 + 100, device=backend.device)
    for strides in ((2**31 + 1, 5, 1), (5, 2**29 + 1, 1), (5, 1, 2**29 + 1)):
        view = memory.as_strided(a.shape, strides).copy_(backend.array(a))
        op(view, out=view)
        op.verify([a], backend.fetch(view.contiguous()))
    del memory, view
    torch.cuda.empty_cache()
