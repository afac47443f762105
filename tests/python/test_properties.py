"""Shapes, strides, types and options in combinations that nobody chose, on the CPU."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from support.arrays import DTYPES, adjoint, as_tuple, assert_same_bits, assert_status, dirty, is_complex
from support.matrices import gaussian
from support.operations import OPERATIONS, each_operation, operations_named
from support.properties import seeded
from support.ragged import ragged_sample, verify_ragged

import manymat as mm
from support import checks

dtypes = st.sampled_from(DTYPES)
seeds = st.integers(0, 1000)
# Up to 16 every size has code of its own, and beyond it short batches go to LAPACK.
orders = st.integers(0, 20) | st.sampled_from([31, 32, 33, 40])
columns = st.integers(0, 9) | st.sampled_from([32, 33, 65])


def batches(count):
    return mutually_broadcastable_shapes(num_shapes=count, max_dims=3, min_side=0, max_side=3).filter(
        lambda shapes: 0 not in shapes.result_shape or len(shapes.result_shape) == 3  # few are empty
    )


@st.composite
def views_of(draw, array):
    """The same values with the axes in any order, each with any step, and 0xFF in the gaps."""
    order = draw(st.permutations(range(array.ndim)))
    steps = [draw(st.sampled_from([1, 1, -1, 2, -2])) for _ in order]
    margin = draw(st.integers(0, 1))
    lengths = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    base = dirty([margin + length for length in lengths], array.dtype)
    view = base[(*(slice(margin, None) for _ in order), ...)]
    view = view[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
    view[...] = array
    return view


def scattered(data, *arrays):
    return [data.draw(views_of(x)) for x in arrays]


@each_operation()
@seeded(12)
@given(st.data(), batches(2), dtypes, orders, columns, seeds)
def test_any_shapes_strides_and_type(op, data, shapes, dtype, n, k, seed):
    left, right = (op.sample(dtype, batch, n, k, seed) for batch in shapes.input_shapes)
    operands = [b if core == "nk" else a for a, b, core in zip(left, right, op.operand_cores, strict=True)]
    views, options = scattered(data, *operands), {}
    batch = shapes.result_shape if "nk" in op.operand_cores else shapes.input_shapes[0]
    if op.takes_out and data.draw(st.booleans()):
        (options["out"],) = scattered(
            data, dirty(op.result_shapes(batch, n, k)[0], op.result_dtypes(dtype)[0])
        )
    if op.takes_errors:
        result, status = op(*views, errors="status", **options)
        assert_status(status, np.zeros(batch))
    else:
        result = op(*views, **options)
    op.verify(operands, result)
    assert_same_bits(views, operands)


@seeded(300)
@given(st.data(), st.sampled_from(list(OPERATIONS.values())), st.integers(1, 16), st.booleans())
def test_any_mix_of_types_is_computed_in_the_common_one_and_rounded_once(data, op, n, in_double):
    stored = [data.draw(st.sampled_from([*DTYPES, "float16"])) for _ in op.operand_cores]
    common = np.result_type(*(x for x, core in zip(stored, op.operand_cores, strict=True) if core != "n"))
    computed = np.result_type(common, "float64" if in_double else "float32")
    operands = [
        x if x.dtype.kind == "i" else x.astype(dtype)
        for x, dtype in zip(op.sample("float64", (3,), n), stored, strict=True)
    ]
    wide = op(*(x if x.dtype.kind == "i" else x.astype(computed) for x in operands))
    expected = [x.astype(dtype) for x, dtype in zip(as_tuple(wide), op.result_dtypes(common), strict=True)]
    result = op(*scattered(data, *operands), precision="double" if in_double else None)
    if op.takes_errors:
        assert_same_bits(result, expected)
    else:  # the order of a product's sums may depend on the strides
        assert result.dtype == common
        np.testing.assert_allclose(result, expected[0], atol=(n + 4) * np.finfo(common).eps * abs(wide).max())


@operations_named("lu_factor", "qr", "svd", "svdvals", "pinv", "polar", "matrix_rank", "cond", "lstsq")
@seeded(20)
@given(st.data(), dtypes, orders.filter(bool), orders.filter(bool), columns, st.booleans(), seeds)
def test_any_rectangle_of_any_rank(op, data, dtype, m, n, k, is_full, seed):
    rank = data.draw(st.just(min(m, n)) | st.integers(0, min(m, n)))
    a = (gaussian((2, m, rank), dtype, seed) @ gaussian((2, rank, n), dtype, seed + 1)).astype(dtype)
    operands = [a, gaussian((2, m, k), dtype, seed)][: len(op.operand_cores)]
    options = {"qr": {"mode": "complete" if is_full else "reduced"}, "svd": {"full_matrices": is_full}}
    op.check(*operands, *as_tuple(op(*scattered(data, *operands), **options.get(op.name, {}))))


@seeded(100)
@given(st.data(), dtypes, orders, columns, st.booleans(), st.booleans(), st.booleans())
def test_any_form_of_triangular_solve(data, dtype, n, k, upper, left, unitriangular):
    lower, b = OPERATIONS["solve_triangular"].sample(dtype, (2,), n, k)
    a, b = adjoint(lower) if upper else lower, b if left else adjoint(b)
    is_read = np.tri(n, k=-unitriangular, dtype=bool)
    is_read = is_read.T if upper else is_read
    views = scattered(data, np.where(is_read, a, np.nan).astype(dtype), b)
    x = mm.solve_triangular(*views, upper=upper, left=left, unitriangular=unitriangular)
    meant = np.where(is_read, a, np.eye(n))
    checks.solve(*(y if left else adjoint(y) for y in (meant, b, x)))


@seeded(100)
@given(st.data(), dtypes, orders, orders, columns, seeds)
def test_any_product(data, dtype, m, n, k, seed):
    scalars = st.sampled_from([0, 1, -1, 0.375, *([1 - 2j] if is_complex(dtype) else [])])
    alpha, beta = data.draw(scalars), data.draw(scalars)
    c_shape = data.draw(st.sampled_from([(2, m, n), (m, n), (n,), (m, 1), ()]))
    a, b, c = (gaussian(shape, dtype, seed) for shape in ((2, m, k), (k, n), c_shape))
    checks.gemm(a, b, c, mm.gemm(*scattered(data, a, b, c), alpha=alpha, beta=beta), alpha, beta)


@each_operation(lambda op: op.takes_sizes)
@seeded(10)
@given(st.data(), dtypes, orders)
def test_any_sizes(op, data, dtype, n):
    sizes = np.array(data.draw(st.lists(st.integers(0, n), min_size=1, max_size=6)))
    operands = ragged_sample(op, sizes, n, dtype)
    *views, given_sizes = scattered(data, *operands, sizes)
    verify_ragged(op, operands, op(*views, sizes=given_sizes), sizes)
