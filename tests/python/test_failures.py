"""A numerical failure belongs to one matrix, and `errors=` says how the caller hears of it."""

import pickle
import re

import numpy as np
import pytest
from support.arrays import assert_all_nan, assert_same_bits, assert_status, is_complex, take
from support.backends import EVERY, TENSORS, on, sweep
from support.operations import BATCH, OPERATIONS, K, N, each_operation, make_singular

import manymat as mm

each_failing_operation = each_operation(lambda op: op.singular == "fails")


def across_kernels(where):
    def cases(*shapes):
        return [(op, *shape) for op in OPERATIONS.values() if where(op) for shape in shapes]

    small = [(N, "float32"), (N, "complex128")]
    return sweep(
        "op, n, dtype",
        cpu=cases(
            *small, (1, "float64"), (2, "complex64"), (4, "float32"), (17, "float64"), (70, "complex64")
        ),
        emulator=cases(*small),
        gpu=cases(*small, (130, "float32")),
    )


def assert_only_flagged_failed(op, operands, result, status):
    assert_all_nan(take(result, status != 0))
    op.verify(take(operands, status == 0), take(result, status == 0))


def spread(n):
    """Every index of a small matrix; both ends and the middle of a large one."""
    return range(n) if n <= N else (0, n // 2, n - 1)


@across_kernels(lambda op: op.singular == "fails")
def test_status_names_the_first_zero_pivot(backend, op, n, dtype):
    pivots = [j + 1 for j in spread(n)]
    operands = op.sample(dtype, (2 * len(pivots) + 3,), n)
    expected = np.zeros(len(operands[0]))
    for i, pivot in enumerate(pivots):
        make_singular(operands[0], 2 * i + 1, pivot)
        make_singular(operands[0], 2 * i + 1, n)  # a later one must not replace it
        expected[2 * i + 1] = pivot
    operands[0][-1], expected[-1] = 0, 1
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, expected)
    assert_only_flagged_failed(op, operands, result, status)


@across_kernels(lambda op: op.singular == "fails" and op.reads == "hermitian")
def test_status_names_the_first_indefinite_minor(backend, op, n, dtype):
    operands = op.sample(dtype, (2 * len(spread(n)) + 1,), n)
    expected = np.zeros(len(operands[0]))
    for i, j in enumerate(spread(n)):
        operands[0][2 * i + 1, j, j] *= -1
        expected[2 * i + 1] = j + 1
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, expected)
    assert_only_flagged_failed(op, operands, result, status)


@across_kernels(lambda op: op.takes_errors)
def test_a_non_finite_entry_anywhere_fails_its_matrix_alone(backend, op, n, dtype):
    places = [(i, j) for i in spread(n) for j in spread(n) if op.reads == "all" or i >= j]
    values = [np.nan, np.inf, -np.inf] if n <= N else [np.inf]
    spoilt = [(place, value) for place in places for value in values]
    if is_complex(dtype) and n > 1:
        spoilt += [((n - 1, 0), complex(1, np.nan)), ((n - 1, 0), complex(1, np.inf))]
    operands = op.sample(dtype, (2 * len(spoilt) + 1,), n)
    for i, (place, value) in enumerate(spoilt):
        operands[0][2 * i + 1][place] = value
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, -(np.arange(len(status)) % 2))
    assert_only_flagged_failed(op, operands, result, status)


@each_operation(lambda op: op.takes_errors)
def test_non_finite_input_outranks_a_zero_pivot_and_never_raises(backend, op):
    operands = op.sample()
    make_singular(operands[0], 3, pivot=1)
    operands[0][3, -1, -1] = np.nan
    operands[0][-1] = np.nan
    _, status = backend.run(op, *operands, errors="status")
    assert_status(status, -1 * np.isin(np.arange(BATCH), [3, BATCH - 1]))
    assert_only_flagged_failed(op, operands, backend.run(op, *operands), status)


@across_kernels(lambda op: op.solves)
def test_a_non_finite_right_hand_side_spoils_only_its_column(backend, op, n, dtype):
    *matrix, b = op.sample(dtype, (5,), n)
    expected = backend.run(op, *matrix, b)
    bad = np.zeros(b.shape, bool)
    for index, row, column, value in ((1, 0, 0, np.nan), (2, n - 1, 1, np.inf), (4, n // 2, K - 1, -np.inf)):
        b[index, row, column] = value
        bad[index, :, column] = True
    x, status = backend.run(op, *matrix, b, errors="status")
    assert_status(status, [0, -1, -1, 0, -1])
    assert_all_nan(x[bad])
    assert_same_bits(x[~bad], expected[~bad])
    assert_same_bits(backend.run(op, *matrix, b), x)


@each_operation(lambda op: op.solves)
@pytest.mark.parametrize("column", [0, 69])
def test_status_hears_from_every_block_of_right_hand_sides(backend, op, column):
    operands = op.sample(batch=(4,), k=70)
    make_singular(operands[0], 2, pivot=2)
    make_singular(operands[0], 3, pivot=2)
    operands[-1][[1, 3], 0, column] = np.nan
    x, status = backend.run(op, *operands, errors="status")
    assert_status(status, [0, -1, 2, -1])
    assert np.isnan(x[1]).any(axis=0).nonzero()[0].tolist() == [column]
    assert_all_nan(x[2:])


@each_operation(lambda op: op.solves)
def test_status_has_the_broadcast_batch_shape(backend, op):
    *matrix, _ = op.sample(batch=(3, 1))
    make_singular(matrix[0], (1, 0), pivot=4)
    x, status = backend.run(op, *matrix, op.sample(batch=(2,))[-1], errors="status")
    assert_status(status, [[0, 0], [4, 4], [0, 0]])
    np.testing.assert_array_equal(np.isnan(x).all(axis=(-2, -1)), status != 0)


@each_operation(lambda op: op.takes_errors and op.singular in ("reported", "fine"))
def test_where_a_singular_matrix_is_no_failure_nothing_is_raised(backend, op):
    operands = op.sample()
    make_singular(operands[0], 3, pivot=2)
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, (2 if op.singular == "reported" else 0) * (np.arange(BATCH) == 3))
    assert not any(np.isnan(x).any() for x in take(result, 3))
    assert_same_bits(backend.run(op, *operands), result)


@each_operation(lambda op: op.takes_errors)
def test_the_three_modes_give_the_same_bits(backend, op):
    operands = op.sample()
    result, status = backend.run(op, *operands, errors="status")
    assert_status(status, np.zeros(BATCH))
    assert getattr(result, "_fields", ()) == op.fields
    assert_same_bits(backend.run(op, *operands, errors="raise"), result)
    assert_same_bits(backend.run(op, *operands, errors="nan"), result)


@each_failing_operation
def test_nan_mode_is_silent(backend, op):
    operands = op.sample()
    make_singular(operands[0], -1, pivot=3)
    result = backend.run(op, *operands, errors="nan")
    assert_only_flagged_failed(op, operands, result, np.arange(BATCH) == BATCH - 1)


@on(*EVERY)
@each_failing_operation
def test_the_error_names_function_cause_first_index_and_count(backend, op):
    operands = op.sample(batch=(41,))
    expected = np.zeros(41)
    expected[23:30] = 2
    for index in range(23, 30):
        make_singular(operands[0], index, pivot=2)
    operands[0][11], expected[11] = np.nan, -1  # masked data is neither the first failure nor counted
    with pytest.raises(mm.LinAlgError) as caught:
        backend.run(op, *operands)
    message = str(caught.value)
    assert op.function_name in message
    assert re.search("positive.definite" if op.reads == "hermitian" else "singular|zero", message)
    assert {"23", "7"} <= set(re.findall(r"\d+", message))
    assert_status(backend.fetch(caught.value.status), expected)
    assert isinstance(caught.value, np.linalg.LinAlgError)
    if backend.name in TENSORS:
        assert isinstance(caught.value, backend.torch.linalg.LinAlgError)


def test_the_error_gives_an_index_for_each_batch_dimension(backend):
    (a,) = OPERATIONS["inv"].sample(batch=(7, 9))
    a[6, 8] = 0
    with pytest.raises(mm.LinAlgError, match=r"6, ?8"):
        backend.run(mm.inv, a)


def test_a_failure_does_not_linger(backend):
    op = OPERATIONS["cholesky"]
    with pytest.raises(mm.LinAlgError) as caught:
        backend.run(op, -np.eye(N, dtype="float32"))
    operands = op.sample()
    op.verify(operands, backend.run(op, *operands))
    assert_status(backend.fetch(caught.value.status), 1)


def test_the_error_survives_the_trip_from_a_worker_process():
    with pytest.raises(mm.LinAlgError) as caught:
        mm.inv(np.zeros((2, 3, 3)))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, mm.LinAlgError)
    assert str(copy) == str(caught.value)
    assert_status(copy.status, [1, 1])
