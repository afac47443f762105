"""The largest matrices that stay in lanes, and the routes of mixed sizes."""

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits, assert_status, take
from support.operations import OPERATIONS, each_operation, each_rule_dtype, operations_named

import manymat as mm
from support import processes

LARGEST_IN_LANES = """
    import bisect
    import numpy as np
    from support.arrays import DTYPES, take
    from support.operations import OPERATIONS, K

    LONG = 128  # fills enough vectors of any width
    NAMES = (
        "cholesky cholesky_solve cholesky_inverse solve_triangular inv inv:pos solve solve:pos "
        "lu_factor lu_solve slogdet qr lstsq"
    )

    for op in map(OPERATIONS.get, NAMES.split()):
        for dtype in DTYPES:

            def goes_to_lapack(n):
                shapes = [[{"n": n, "k": K}[letter] for letter in core] for core in op.operand_cores]
                types = [dtype if len(shape) == 2 else "int32" for shape in shapes]
                return "LAPACK" in op.explain(*map(np.empty, ([LONG, *s] for s in shapes), types)).kernel

            n = bisect.bisect_left(range(1, 256), True, key=goes_to_lapack)
            print(op, dtype, n)
            pool = op.mixed(dtype, n, limit=19)
            count = len(pool[0])
            result = op(*take(pool, np.arange(max(count, LONG)) % count))
            op.verify(pool, take(result, slice(count)))
"""


@pytest.mark.parametrize("name", mm.instruction_sets())
def test_the_largest_matrices_in_lanes_are_accurate(name):
    processes.run(LARGEST_IN_LANES, MANYMAT_CPU=name)


@operations_named("solve", "solve:pos", "lstsq")
def test_many_right_hand_sides_are_not_worth_factorising_again(op):
    assert "LAPACK" not in op.explain(*op.sample(batch=(128,), n=20, k=1)).kernel
    assert "LAPACK" in op.explain(*op.sample(batch=(128,), n=20, k=500)).kernel


@each_operation(lambda op: op.takes_sizes)
@each_rule_dtype
@pytest.mark.parametrize("k", [1, 300])
def test_each_size_is_right_whatever_the_other_sizes_are(op, dtype, k):
    counts = {3: 70, 16: 1, 19: 33, 45: 2, 0: 2, 51: 1}
    sizes = np.random.default_rng(0).permutation(np.repeat(list(counts), list(counts.values())))
    slots = [np.full_like(x, np.nan) for x in op.sample(dtype, sizes.shape, n=50, k=k)]

    def block(core, size):
        return (sizes == size, *(slice(size if letter == "n" else None) for letter in core))

    uniform = {size: op.sample(dtype, (counts[size],), size, k) for size in (3, 16, 19, 45)}
    for size, operands in uniform.items():
        for slot, core, x in zip(slots, op.operand_cores, operands, strict=True):
            slot[block(core, size)] = x
    result, status = op(*slots, sizes=sizes, errors="status")
    assert_status(status, -3 * (sizes > 50))
    assert all(np.isnan(x[sizes > 50]).all() for x in as_tuple(result))
    for size, operands in uniform.items():
        inside = tuple(
            x[block(core, size)] for x, core in zip(as_tuple(result), op.result_cores, strict=True)
        )
        op.verify(operands, inside)
        assert [np.count_nonzero(x) for x in take(as_tuple(result), sizes == size)] == list(
            map(np.count_nonzero, inside)
        )
        others = np.where(sizes == size, size, 1)
        again = take(as_tuple(op(*slots, sizes=others, errors="nan")), sizes == size)
        assert_same_bits(again, take(as_tuple(result), sizes == size))


def test_sizes_where_the_factors_go_through_the_workspace():
    op = OPERATIONS["solve"]
    a, b = op.sample("float64", batch=(3,), n=140, k=70)
    sizes = np.array([140, 5, 0])
    x = op(a, b, sizes=sizes)
    for i, size in enumerate(sizes[:2]):
        op.verify((a[i, :size, :size], b[i, :size]), x[i, :size])
    assert not x[1, 5:].any()
    assert not x[2].any()
