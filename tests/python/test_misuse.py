"""Misuse is a ValueError or TypeError that names the function, the argument and what it got."""

import re

import numpy as np
import pytest
from support.operations import BATCH, K, N, each_operation, operations_named

import manymat as mm


def ones(*shape):
    return np.ones(shape, "float32")


def assert_mentions(caught, op, *words):
    message = str(caught.value)
    assert not isinstance(caught.value, np.linalg.LinAlgError)  # which is a ValueError too
    assert op.function_name in message
    for word in words:
        assert re.search(rf"\b({word})\b", message), message


@each_operation(lambda op: op.square_only)
def test_a_matrix_that_is_not_square(backend, op):
    _, *others = op.sample()
    with pytest.raises(ValueError) as caught:
        backend.run(op, ones(BATCH, N, 7), *others)
    assert_mentions(caught, op, "a|factor|lu", "7", "square")


@each_operation()
def test_too_few_dimensions(backend, op):
    _, *others = op.sample(batch=())
    for a in (ones(), ones(N)) if op.takes_errors else (ones(),):  # products take vectors
        with pytest.raises(ValueError) as caught:
            backend.run(op, a, *others)
        assert_mentions(caught, op, "a|factor|lu")


@each_operation(lambda op: op.operand_cores[-1] == "nk")
@pytest.mark.parametrize("shape", [(BATCH, 7, K), (7, N, K), (7,)], ids=["rows", "batch", "vector"])
def test_a_last_operand_that_does_not_fit(backend, op, shape):
    *others, _ = op.sample()
    with pytest.raises(ValueError) as caught:
        backend.run(op, *others, ones(*shape))
    assert_mentions(caught, op, "b|c|v", "7")


@each_operation(lambda op: op.solves)
def test_a_batch_of_vectors_gets_a_hint(backend, op):
    *matrix, b = op.sample()
    with pytest.raises(ValueError, match=re.escape("b[..., None]")):
        backend.run(op, *matrix, b[..., 0])


@each_operation(lambda op: op.solves)
def test_a_scalar_is_no_right_hand_side(backend, op):
    with pytest.raises(ValueError) as caught:
        backend.run(op, *op.sample()[:-1], ones())
    assert_mentions(caught, op, "b")


@each_operation()
@pytest.mark.parametrize("dtype", ["object", "U3", "datetime64[s]", "longdouble", "clongdouble", "f4,f4"])
def test_an_unsupported_element_type(op, dtype):
    a, *others = op.sample()
    with pytest.raises(TypeError) as caught:
        op(np.zeros(a.shape, dtype), *others)
    assert_mentions(caught, op, "a|factor|lu")


@each_operation()
@pytest.mark.parametrize("thing", [None, "matrix", {1: 2}, [["1", "2"], ["3", "4"]]], ids=str)
def test_something_that_is_no_array(op, thing):
    with pytest.raises(TypeError) as caught:
        op(thing, *op.sample()[1:])
    assert_mentions(caught, op)


def test_a_ragged_list():
    with pytest.raises((ValueError, TypeError), match="inv"):
        mm.inv([[1.0, 2.0], [3.0]])


@each_operation(lambda op: op.takes_errors)
def test_an_unknown_errors_mode(op):
    with pytest.raises(ValueError) as caught:
        op(*op.sample(), errors="ignore")
    assert_mentions(caught, op, "errors", "ignore", "status")


@each_operation()
def test_an_unknown_precision(op):
    with pytest.raises(ValueError) as caught:
        op(*op.sample(), precision="quadruple")
    assert_mentions(caught, op, "precision", "quadruple", "double")


@operations_named("inv", "solve")
def test_an_unknown_assumption(op):
    with pytest.raises(ValueError) as caught:
        op(*op.sample(), assume="banded")
    assert_mentions(caught, op, "assume", "banded", "pos")


@each_operation(lambda op: not op.takes_errors)
def test_products_take_no_errors_mode(op):
    with pytest.raises(TypeError, match="errors"):
        op(*op.sample(), errors="nan")


@each_operation(lambda op: not op.takes_sizes)
def test_sizes_is_refused_where_it_is_not_supported(op):
    with pytest.raises(TypeError, match="sizes"):
        op(*op.sample(), sizes=np.full(BATCH, N))


@each_operation()
def test_options_are_keyword_only(op):
    with pytest.raises(TypeError):
        op(*op.sample(), None, None, True)


@operations_named("cholesky", "cholesky_solve", "cholesky_inverse")
def test_upper_is_keyword_only(op):
    with pytest.raises(TypeError):
        op(*op.sample(), True)
