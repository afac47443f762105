"""Past a stated limit the refusal is clear, and comes before any work: these arrays hold a single entry."""

import numpy as np
import pytest
from support.arrays import as_tuple
from support.operations import K, each_operation

import manymat as mm
from manymat.device_array import DeviceArray

MOST_ROWS = 2**31 - 65_536
COMPOSED = ("sqrtmh", "logmh", "expmh", "powmh", "polar")  # whose workspace is tested with their parts


def ones(*shape, dtype="float32"):
    return np.broadcast_to(np.ones((), dtype), shape)


def operands_of(op, batch, n, k=K, dtype="float32", make=ones):
    return [
        make(*batch, *({"n": n, "k": k}[letter] for letter in core), dtype="int32" if core == "n" else dtype)
        for core in op.operand_cores
    ]


def placeholder(*shape, dtype):
    return DeviceArray.placeholder(shape, dtype, 90)


@each_operation(lambda op: not op.square_only)
def test_too_many_rows_or_columns(op):
    _, *others = op.sample(batch=())
    for shape in (MOST_ROWS + 1, 1), (1, MOST_ROWS + 1):
        with pytest.raises(ValueError, match=f"{op.function_name}: a .* at most {MOST_ROWS} rows or columns"):
            op(ones(*shape), *others)


@each_operation(lambda op: op.solves)
def test_too_many_right_hand_sides(op):
    with pytest.raises(ValueError, match=f"{op.function_name}: b .* at most {MOST_ROWS} rows or columns"):
        op(*operands_of(op, (), 2, MOST_ROWS + 1))


@each_operation()
@pytest.mark.parametrize(
    ("n", "dtype"),
    [(2**24 + 1, "complex128"), (2**29, "complex128"), (2**30, "float32"), (1_518_500_250, "float16")],
)
def test_a_matrix_whose_working_copy_no_integer_could_measure(op, n, dtype):
    with pytest.raises(ValueError, match=f"{op.function_name}: .*(at most {2**48} entries|any memory)"):
        op(*operands_of(op, (), n, dtype=dtype), precision="double")


@each_operation(lambda op: len(op.operand_cores) > 1)
def test_batches_whose_product_overflows(op):
    a = operands_of(op, (2**40, 1), 2)[0]
    with pytest.raises(ValueError, match=f"{op.function_name}: .* would not fit in any memory"):
        op(a, *operands_of(op, (2**40,), 2)[1:])


@each_operation()
def test_a_result_larger_than_the_address_space(op):
    with pytest.raises(MemoryError, match="PiB"):
        op(*operands_of(op, (2**50,), 2))


@each_operation(lambda op: op.result_cores in ([""], ["", ""]))
def test_a_working_copy_larger_than_the_address_space(op):
    with pytest.raises(MemoryError, match=rf"{op.function_name}: .*memory.*\({2**24}, {2**24}\)"):
        op(*operands_of(op, (), 2**24, dtype="complex128"))


@each_operation(lambda op: "" not in op.result_cores)
def test_any_number_of_empty_matrices_is_no_work(op):
    result = op(*operands_of(op, (2**50,), 0), **({"errors": "nan"} if op.takes_errors else {}))
    assert [x.shape for x in as_tuple(result)] == op.result_shapes((2**50,), 0)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy 1 has only 32 dimensions")
def test_sixty_four_dimensions_and_no_more():
    a = 4 * ones(*[1] * 64)
    np.testing.assert_array_equal(mm.inv(a), 1 / a, strict=True)
    with pytest.raises(ValueError, match="at most 64 dimensions"):
        mm.powmh(ones(1, 1), ones(*[1] * 63))


@each_operation()
@pytest.mark.parametrize("make", [ones, placeholder], ids=["cpu", "gpu"])
def test_a_longer_batch_of_small_matrices_needs_no_workspace_either(op, make):
    for count in (10**8, 2**31 + 1):
        assert op.explain(*operands_of(op, (count,), 3, make=make)).workspace_bytes == 0


@each_operation(lambda op: op.name not in COMPOSED)
def test_ten_times_as_many_large_matrices_need_no_more_workspace_on_a_gpu(op):
    first, second = (
        op.explain(*operands_of(op, (count,), 300, make=placeholder)) for count in (10**5, 10**6)
    )
    assert second.workspace_bytes <= first.workspace_bytes
