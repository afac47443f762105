"""Batch dimensions, broadcasting, vectors and empty arrays."""

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits, assert_status, take
from support.backends import EVERY, on, sweep
from support.operations import OPERATIONS, K, N, each_operation, each_rule_dtype

SOLVERS = [op for op in OPERATIONS.values() if op.solves]


def has_second_matrix(op):
    return "nk" in op.operand_cores


def sample_with_batches(op, matrix_batch, other_batch, dtype="float32", n=N, k=K):
    left, right = op.sample(dtype, matrix_batch, n, k), op.sample(dtype, other_batch, n, k, seed=1)
    return [b if core == "nk" else a for a, b, core in zip(left, right, op.operand_cores, strict=True)]


@each_operation()
@pytest.mark.parametrize("batch", [(), (1,), (3, 1, 2), (2, 1, 2, 1, 1, 2, 1, 1, 1, 2)], ids=str)
def test_any_number_of_batch_dimensions(backend, op, batch):
    operands = op.sample(batch=batch)
    op.verify(operands, backend.run(op, *operands))
    if op.takes_errors:
        assert_status(backend.run(op, *operands, errors="status")[1], np.zeros(batch))


@each_operation()
def test_many_batch_dimensions_that_cannot_be_merged(backend, op):
    operands = op.sample(batch=(2,) * 7)
    reversed_batch = [x.transpose(*range(6, -1, -1), *range(7, x.ndim)) for x in operands]
    views = [backend.view(backend.array(x), x, y) for x, y in zip(operands, reversed_batch, strict=True)]
    op.verify(reversed_batch, backend.fetch(op(*views)))


@each_operation(has_second_matrix)
@pytest.mark.parametrize(
    "batches", [((), (7,)), ((7,), ()), ((1,), (7,)), ((3, 1), (1, 4)), ((2, 1, 3), (4, 1))], ids=str
)
def test_operands_broadcast(backend, op, batches):
    operands = sample_with_batches(op, *batches)
    op.verify(operands, backend.run(op, *operands))


@on(*EVERY)
@each_operation()
def test_a_batch_stride_of_zero(backend, op):
    operands = op.sample(batch=(3, 1))
    shapes = [(3, 4, *x.shape[2:]) for x in operands]
    result = backend.fetch(op(*map(backend.broadcast, operands, shapes)))
    op.verify(list(map(np.broadcast_to, operands, shapes)), result)


@sweep(
    "op, n",
    cpu=[(op, n) for op in SOLVERS for n in (31, 32, 70)],
    emulator=[(OPERATIONS[name], 32) for name in ("solve", "solve:pos")],
    gpu=[(op, 32) for op in SOLVERS],
)
def test_broadcast_matrices_that_are_factorised_once(backend, op, n):
    operands = sample_with_batches(op, (3, 1), (4,), n=n)
    operands[0][1, 0, :, 6] = operands[0][1, 0, 6, :] = 0
    operands[-1][2, 0, 1] = np.nan
    x, status = backend.run(op, *operands, errors="status")
    assert_status(status, [[0, 0, -1, 0], [7, 7, -1, 7], [0, 0, -1, 0]])
    assert np.isnan(x[1]).all()
    assert np.isnan(x[:, 2, :, 1]).all()
    matrices = take(operands[:-1], [0, 2])
    op.verify([*matrices, operands[-1][..., ::2]], x[::2, ..., ::2])
    op.verify([*matrices, operands[-1][[0, 1, 3]]], x[::2][:, [0, 1, 3]])


@sweep("op, k", cpu=[(op, 1) for op in SOLVERS], gpu=[(OPERATIONS["solve"], K)])
def test_one_large_matrix_with_many_right_hand_side_blocks(backend, op, k):
    *matrix, b = op.sample(batch=(), n=256, k=k * 1024)
    b = b.reshape(256, 1024, k).transpose(1, 0, 2)
    on_device = *(backend.broadcast(x, (1024, *x.shape)) for x in matrix), backend.array(b)
    assert op.explain(*on_device).workspace_bytes < 2 * matrix[0].nbytes  # one factor and its pivots
    side_by_side = [x.transpose(1, 0, 2).reshape(256, -1) for x in (b, backend.fetch(op(*on_device)))]
    op.check(*matrix, *side_by_side)


@sweep(
    "op, n, k",
    cpu=[(op, n, k) for op in SOLVERS for n in (3, 9, 40) for k in (1, 2, 4, 5, 9, 17, 64, 65, 131)],
    emulator=[(op, N, 70) for op in SOLVERS],
    gpu=[(op, n, k) for op in SOLVERS for n, k in ((N, 2), (N, N), (N, 9), (N, 70), (32, 32), (33, 17))],
)
def test_any_number_of_right_hand_sides(backend, op, n, k):
    operands = op.sample(n=n, k=k)
    op.verify(operands, backend.run(op, *operands))


@each_operation(lambda op: op.solves)
@pytest.mark.parametrize("batch", [(), (N,), (2, 3)], ids=str)
def test_a_one_dimensional_right_hand_side_is_a_vector(backend, op, batch):
    *matrix, column = sample_with_batches(op, batch, (), k=1)
    x = backend.run(op, *matrix, column[:, 0])
    assert x.shape == (*batch, N)
    op.verify([*matrix, column], x[..., None])


@each_operation(lambda op: op.solves)
def test_a_two_dimensional_right_hand_side_is_never_a_batch_of_vectors(backend, op):
    operands = sample_with_batches(op, (N,), ())
    op.verify(operands, backend.run(op, *operands))


@on(*EVERY)
@each_operation()
@pytest.mark.parametrize(("batch", "n"), [((0,), 3), ((4,), 0), ((2, 0, 3), N), ((), 0), ((0,), 0)], ids=str)
def test_empty_batches_and_matrices(backend, op, batch, n):
    operands = op.sample(batch=batch, n=n)
    op.verify(operands, backend.run(op, *operands))
    if op.takes_errors:
        assert_status(backend.run(op, *operands, errors="status")[1], np.zeros(batch))


@each_operation(has_second_matrix)
def test_no_right_hand_sides(backend, op):
    operands = op.sample(k=0)
    op.verify(operands, backend.run(op, *operands))


@each_operation(has_second_matrix)
def test_one_matrix_broadcasts_to_an_empty_batch(backend, op):
    operands = sample_with_batches(op, (1,), (0,))
    op.verify(operands, backend.run(op, *operands))


@on(*EVERY)
@each_operation()
@each_rule_dtype
def test_results_are_fresh_and_contiguous_and_inputs_are_kept(backend, op, dtype):
    operands = op.sample(dtype)
    on_device = backend.arrays(operands)
    first = op(*on_device)
    kept = backend.fetch(first)
    op(*backend.arrays(op.sample(dtype, seed=1)))
    assert_same_bits(backend.fetch(first), kept)
    assert_same_bits(backend.fetch(tuple(on_device)), operands)
    assert all(map(backend.is_contiguous, as_tuple(first)))
    assert getattr(first, "_fields", ()) == op.fields
    op.verify(operands, kept)
