"""`sizes=`: each matrix is the leading block of its slot."""

import numpy as np
import pytest
from support.arrays import DTYPES, as_tuple, assert_all_nan, assert_same_bits, assert_status, dirty, take
from support.backends import EVERY, on, sweep
from support.operations import OPERATIONS, N, each_operation, make_singular
from support.ragged import assert_zero_outside, blocks, ragged_sample, verify_ragged

import manymat as mm
from support import layouts

each_sized_operation = each_operation(lambda op: op.takes_sizes)
SIZES = np.array([3, 5, 0, 1, 4, 2, 5, 5, 1, 0, 3, 2, 4, 4, 5, 1, 2, 3, 5], "int32")


def cases(*shapes):
    return [(op, *shape) for op in OPERATIONS.values() if op.takes_sizes for shape in shapes]


@sweep(
    "op, n, dtype",
    cpu=cases(*((n, dtype) for n in (3, N, 17) for dtype in DTYPES), (70, "float32"), (70, "complex128")),
    emulator=[
        *cases((N, "float32")),
        *((OPERATIONS[name], 33, "complex64") for name in ("cholesky", "solve")),
    ],
    gpu=cases((N, "float32"), (33, "complex128"), (130, "float32")),
)
def test_only_leading_blocks_are_read_and_the_rest_is_zero(backend, op, n, dtype):
    sizes = np.array([n, 0, 1, n - 1, *np.random.default_rng(n).integers(0, n + 1, 15 if n < 33 else 3)])
    operands = ragged_sample(op, sizes, n, dtype)
    result, status = backend.run(op, *operands, sizes=sizes, errors="status")
    assert_status(status, np.zeros(len(sizes)))
    verify_ragged(op, operands, result, sizes)


@each_operation(lambda op: op.takes_sizes and op.takes_out)
def test_the_rest_of_a_dirty_out_is_zeroed(backend, op):
    operands = ragged_sample(op, SIZES)
    out = dirty(op.result_shapes(SIZES.shape)[0], "float32")
    verify_ragged(op, operands, backend.run(op, *operands, sizes=SIZES, out=out), SIZES)


@each_sized_operation
def test_a_failed_matrix_is_nan_in_its_block_and_zero_outside(backend, op):
    operands = ragged_sample(op, SIZES)
    expected = np.zeros(len(SIZES))
    operands[0][0, 2, 0], expected[0] = np.inf, -1
    if op.singular == "fails":
        make_singular(operands[0], 4, pivot=3)
        expected[4] = 3
    result, status = backend.run(op, *operands, sizes=SIZES, errors="status")
    assert_status(status, expected)
    for index in status.nonzero()[0]:
        assert_all_nan(blocks(as_tuple(result), op.result_cores, index, SIZES[index]))
        assert_zero_outside(op, result, index, SIZES[index])
    verify_ragged(op, take(operands, status == 0), take(result, status == 0), SIZES[status == 0])


@each_sized_operation
def test_a_size_out_of_range_fails_its_slot(backend, op):
    operands = op.sample(batch=(7,))
    sizes = np.array([N, -1, N + 1, N, 2**32 + 2, -(2**63), N])  # 2^32 + 2 must not be cut down to 2
    result, status = backend.run(op, *operands, sizes=sizes, errors="status")
    assert_status(status, -3 * (sizes != N))
    assert_all_nan(take(result, sizes != N))
    op.verify(take(operands, sizes == N), take(result, sizes == N))
    with pytest.raises(mm.LinAlgError, match="size"):
        backend.run(op, *operands, sizes=sizes)


@on(*EVERY)
@pytest.mark.parametrize(
    "form", ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64", "list", "strided"]
)
def test_sizes_may_be_any_integers(backend, form):
    (a,) = ragged_sample(OPERATIONS["cholesky"], SIZES)
    if form == "strided":
        sizes = layouts.place(backend, SIZES, layouts.every_second)
    else:
        sizes = SIZES.tolist() if form == "list" else backend.array(SIZES.astype(form))
    result = backend.fetch(mm.cholesky(backend.array(a), sizes=sizes))
    assert_same_bits(result, backend.run(mm.cholesky, a, sizes=SIZES))


@each_sized_operation
@pytest.mark.parametrize(
    "sizes", [np.array(3), np.array([2, 5, 0]), np.array([[4], [1]])], ids=["one", "row", "column"]
)
def test_sizes_broadcast_to_the_batch(backend, op, sizes):
    each = np.broadcast_to(sizes, (2, 3))
    operands = ragged_sample(op, each)
    verify_ragged(op, operands, backend.run(op, *operands, sizes=sizes), each)


@sweep("n", cpu=[(N,), (33,)], emulator=[(N,)], gpu=[(N,), (33,)])
def test_one_broadcast_matrix_may_have_several_sizes(backend, n):
    op = OPERATIONS["solve:pos"]
    a, b = op.sample(batch=(4,), n=n)
    sizes = np.array([n, 2, n - 1, 0])
    x = backend.run(op, a[0], b, sizes=sizes)
    verify_ragged(op, (np.broadcast_to(a[0], a.shape), b), x, sizes)


@each_sized_operation
def test_bits_do_not_depend_on_the_sizes_of_neighbours(backend, op):
    operands = ragged_sample(op, SIZES)
    order = np.argsort(SIZES)
    result = backend.run(op, *take(operands, order), sizes=SIZES[order])
    assert_same_bits(result, take(backend.run(op, *operands, sizes=SIZES), order))


def test_sizes_with_the_upper_triangle(backend):
    op = OPERATIONS["cholesky"]
    (a,) = ragged_sample(op, SIZES)
    verify_ragged(op, [a], backend.run(op, a.mT, sizes=SIZES, upper=True).mT, SIZES)


@each_sized_operation
def test_sizes_of_the_wrong_type_or_shape_are_refused(backend, op):
    operands = op.sample()
    for sizes in (SIZES.astype("float32"), SIZES > 0, SIZES[:-1], np.stack([SIZES, SIZES])):
        with pytest.raises((TypeError, ValueError), match=rf"(?s){op.function_name}.*sizes"):
            backend.run(op, *operands, sizes=sizes)


@sweep(
    "op, n, dtype",
    emulator=[
        (OPERATIONS["cholesky"], 130, "float32"),
        (OPERATIONS["solve"], 33, "float32"),
        (OPERATIONS["eigh"], 19, "float32"),
    ],
    gpu=cases((32, "float32"), (131, "complex128")),
)
def test_a_long_batch_runs_in_classes_of_sizes(backend, op, n, dtype):
    distinct = np.int32([0, 1, 8, 9, 16, 17, n - 1, n, n + 1])
    valid = ragged_sample(op, distinct.clip(max=n), n, dtype)
    order = np.ones(max(2**21 // n**2 + 1, 200), int)
    order[::97] = 4
    order[-len(distinct) :] = np.arange(len(distinct))
    operands, sizes = [x[order] for x in valid], distinct[order]
    assert len(op.explain(*backend.arrays(operands), sizes=backend.array(sizes)).steps) > 2

    result, status = backend.run(op, *operands, sizes=sizes, errors="status")
    assert_status(status, np.where(sizes > n, -3, 0))
    assert_all_nan(take(result, sizes > n))
    chosen = np.unique(order, return_index=True)[1][:-1]
    verify_ragged(op, take(operands, chosen), take(result, chosen), sizes[chosen])
    assert_same_bits(take(result, sizes <= n), take(result, chosen[order[sizes <= n]]))
