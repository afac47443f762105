"""Every operation on every kind and scale of matrix, at the sizes on both sides of each kernel boundary."""

import numpy as np
from support.arrays import DTYPES, assert_same_bits, take
from support.backends import sweep
from support.operations import OPERATIONS, N


def in_every_type(sizes, dtypes=DTYPES):
    return [(op, n, dtype) for op in OPERATIONS.values() for n in sizes for dtype in dtypes]


def in_rotating_types(sizes):
    """One type for each operation and size, such that every operation and every size meets all four."""
    return [
        (op, n, DTYPES[(i + j) % len(DTYPES)])
        for i, op in enumerate(OPERATIONS.values())
        for j, n in enumerate(sizes)
    ]


def batch_limit(backend, n):
    """Large sizes get a sample of the kinds: the emulator and long double arithmetic are both slow."""
    if backend.name == "emulator" and n > N:
        return 19 if n <= 32 else 5 if n <= 70 else 2
    return None if n <= 33 else 19 if n <= 70 else 7


@sweep(
    "op, n, dtype",
    cpu=in_every_type([1, 2, 3, 4, 5, 8, 9, 16, 17])
    + in_rotating_types([6, 7, 12, 13, 24, 25, 32, 33, 48, 49, 64, 65, 130]),
    emulator=in_every_type([N], ["float32", "float64", "complex128"])
    + in_every_type([3], ["complex64"])
    + in_rotating_types([61])
    + in_every_type([130], ["float32"]),
    gpu=in_every_type([N])
    + in_rotating_types([1, 2, 3, 4, 8, 9, 16, 17, 32, 33, 61, 64, 65, 128, 129, 257])
    + in_every_type([130], ["float32"]),
)
def test_every_kind_of_matrix_in_one_batch(backend, op, n, dtype):
    operands = op.mixed(dtype, n, limit=batch_limit(backend, n))
    op.verify(operands, backend.run(op, *operands))


@sweep(
    "op, n, dtype",
    cpu=in_rotating_types([3, 11]),
    emulator=[(OPERATIONS[name], N, "float32") for name in ("cholesky", "solve")],
    gpu=in_rotating_types([8, 16, 32, 64]),
)
def test_every_kind_of_matrix_in_a_large_batch(backend, op, n, dtype):
    """Large batches get other kernels than small ones, and several CPU threads."""
    operands = op.mixed(dtype, n, limit=batch_limit(backend, n))
    period = len(operands[0])
    index = np.arange(2053) % period
    result = backend.run(op, *take(operands, index))
    op.verify(operands, take(result, slice(period)))
    if op.takes_errors:
        assert_same_bits(result, take(result, index))
    else:  # products may go to a vendor's kernel, whose bits may depend on position
        op.verify(take(operands, index[-period:]), take(result, slice(-period, None)))
