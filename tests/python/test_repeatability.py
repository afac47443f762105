"""A matrix's bits depend on nothing but the matrix, the shapes and the types."""

import ctypes
import functools

import numpy as np
import pytest
from support.arrays import assert_same_bits, take
from support.backends import on, sweep
from support.operations import OPERATIONS, N, each_operation, make_singular

from manymat._adapters import adapter_of


def cases(*shapes):
    return [(op, *shape) for op in OPERATIONS.values() for shape in shapes]


across_own_kernels = sweep(
    "op, n, dtype",
    cpu=cases((3, "float32"), (4, "complex64"), (N, "complex128"), (12, "float64")),
    emulator=cases((N, "float32")),
    gpu=cases((4, "float32"), (N, "float32"), (N, "complex128")),
)


@across_own_kernels
def test_bits_do_not_depend_on_position(backend, op, n, dtype):
    operands = op.mixed(dtype, n)
    result = backend.run(op, *operands)
    order = np.random.default_rng(0).permutation(len(operands[0]))
    assert_same_bits(backend.run(op, *take(operands, order)), take(result, order))


@across_own_kernels
def test_bits_do_not_depend_on_neighbours(backend, op, n, dtype):
    """Neighbours that fail, need scaling or converge at another time share lanes and warps with good ones."""
    hard = op.mixed(dtype, n)
    plain = op.sample(dtype, (len(hard[0]),), n)
    from_plain = np.arange(len(hard[0])) % 3 == 0
    both = [x.copy() for x in hard]
    for target, source in zip(both, plain, strict=True):
        target[from_plain] = source[from_plain]
    both[0][1] = np.nan
    make_singular(both[0], 2, pivot=1)
    from_hard = ~from_plain & (np.arange(len(from_plain)) > 2)
    result = backend.run(op, *both, **({"errors": "nan"} if op.takes_errors else {}))
    assert_same_bits(take(result, from_plain), take(backend.run(op, *plain), from_plain))
    assert_same_bits(take(result, from_hard), take(backend.run(op, *hard), from_hard))


@pytest.mark.parametrize(
    ("backend", "n"), [("torch", N), ("torch", 33), ("torch", 130), ("emulator", N)], indirect=["backend"]
)
@each_operation()
def test_what_the_allocator_left_in_results_and_workspace_changes_no_bit(backend, op, n, monkeypatch):
    """A broadcast matrix of order 32 or more is factorised into the workspace."""
    operands = [
        backend.array(x) if core == "nk" else backend.broadcast(x[0], x.shape)
        for x, core in zip(op.sample(batch=(3,), n=n), op.operand_cores, strict=True)
    ]
    adapter = adapter_of(operands[0], op.name)
    allocate, results, filled = adapter.empty, [], []

    def empty(byte, *arguments):
        array, address = allocate(*arguments)
        filled.append(ctypes.memset(address, byte, backend.fetch(array).nbytes))
        return array, address

    for byte in (0x00, 0xFF):
        monkeypatch.setattr(adapter, "empty", functools.partial(empty, byte))
        results.append(backend.fetch(op(*operands)))
    assert filled
    assert_same_bits(*results)


@on("torch-cuda")
@each_operation()
def test_dirty_results_and_workspace_give_the_same_bits(backend, op):
    torch = backend.torch
    for n in (N, 130):
        operands = backend.arrays(op.sample(batch=(3,), n=n))
        results = []
        for byte in (0x00, 0xFF):
            # PyTorch's allocator hands freed blocks out again, so these become the results and the workspace.
            torch.cuda.empty_cache()
            sizes = [512] * 64 + [2**16] * 32 + [2**20] * 8 + [2**25]
            blocks = [torch.full((size,), byte, dtype=torch.uint8, device=backend.device) for size in sizes]
            del blocks
            results.append(backend.fetch(op(*operands)))
        assert_same_bits(*results)
