"""Batches whose matrices are leading blocks of their slots."""

import numpy as np

from .arrays import as_tuple, dirty
from .operations import N


def leading(core, size):
    return tuple(slice(size) if letter == "n" else slice(None) for letter in core)


def blocks(arrays, cores, index, size):
    return [np.asarray(x[index])[(*leading(core, size), ...)] for x, core in zip(arrays, cores, strict=True)]


def ragged_sample(op, sizes, n=N, dtype="float32"):
    """Slots that are NaN outside their matrices."""
    slots = [dirty(x.shape, x.dtype) for x in op.sample(dtype, sizes.shape, n)]
    for seed, (index, size) in enumerate(np.ndenumerate(sizes)):
        targets = blocks(slots, op.operand_cores, index, size)
        for target, values in zip(targets, op.sample(dtype, (), size, seed=seed), strict=True):
            target[...] = values
    return slots


def assert_zero_outside(op, result, index, size):
    for x, core in zip(as_tuple(result), op.result_cores, strict=True):
        outside = np.array(x[index])
        outside[leading(core, size)] = 0
        assert not outside.any()


def verify_ragged(op, operands, result, sizes):
    for index, size in np.ndenumerate(sizes):
        results = blocks(as_tuple(result), op.result_cores, index, size)
        op.verify(blocks(operands, op.operand_cores, index, size), tuple(results))
        assert_zero_outside(op, result, index, size)
