"""`explain` says what a call would use, and runs nothing."""

import pytest
from support.arrays import assert_untouched, dirty
from support.operations import OPERATIONS, N, each_operation, each_rule_dtype, operations_named

import manymat as mm


@each_operation()
@each_rule_dtype
def test_small_square_matrices_need_no_workspace(backend, op, dtype):
    # pinv holds six matrices, for which shared memory has no room at 64.
    for n in (1, N, 17, 40 if op.name == "pinv" else 64):
        plan = op.explain(*backend.arrays(op.sample(dtype, (3,), n)))
        assert isinstance(plan.kernel, str)
        assert plan.kernel
        assert len(plan.steps) >= 1
        # A function of a decomposition that went to LAPACK keeps its factors there.
        is_composed = len(plan.steps) > 1 and plan.steps[0].description.endswith("LAPACK")
        assert (plan.workspace_bytes > 0) == is_composed


@operations_named("inv", "inv:pos", "solve", "solve:pos", "slogdet")
def test_factorisation_and_use_are_one_kernel(backend, op):
    for n in (N, 64):
        assert len(op.explain(*backend.arrays(op.sample(batch=(3,), n=n))).steps) == 1


@each_operation(lambda op: op.takes_errors)
def test_the_route_does_not_depend_on_the_errors_mode(backend, op):
    for n in (N, 130):
        operands = backend.arrays(op.sample(batch=(2,), n=n))
        assert len({op.explain(*operands, errors=mode).kernel for mode in ("raise", "nan", "status")}) == 1


@each_operation(lambda op: op.takes_out)
def test_nothing_runs(backend, op):
    a, *others = op.sample(batch=(3,))
    out = backend.array(dirty(op.result_shapes((3,))[0], op.result_dtypes("float32")[0]))
    op.explain(*backend.arrays([0 * a, *others]), out=out)
    assert_untouched(backend.fetch(out))


@operations_named("solve", "solve:pos")
def test_a_broadcast_matrix_costs_at_most_one_factor(backend, op):
    for n in (31, 32, 64):
        a, b = op.sample(batch=(50,), n=n)
        for matrix in (backend.array(a[0]), backend.broadcast(a[0], a.shape)):
            workspace = op.explain(matrix, backend.array(b)).workspace_bytes
            assert workspace == 0 if n < 32 else 0 < workspace < 2 * a[0].nbytes


@operations_named("cholesky_solve", "solve_triangular", "lu_solve", "matmul")
def test_a_broadcast_factor_is_not_copied(backend, op):
    *matrix, b = op.sample(batch=(50,), n=32)
    assert op.explain(*backend.arrays([*(x[0] for x in matrix), b])).workspace_bytes == 0


def test_only_a_partly_overlapping_out_costs_a_copy(backend):
    (base,) = OPERATIONS["inv"].sample(batch=(51,))
    memory = backend.array(base)
    a, shifted = (backend.view(memory, base, view) for view in (base[:-1], base[1:]))
    assert mm.explain(mm.inv, a, out=a).workspace_bytes == 0
    assert 0 < mm.explain(mm.inv, a, out=shifted).workspace_bytes < 2 * base.nbytes


def test_misuse_is_reported_as_by_the_call(backend):
    with pytest.raises(ValueError, match="cholesky"):
        mm.explain(mm.cholesky, backend.array(dirty((2, 3), "float32")))


def test_only_manymat_functions_can_be_explained():
    with pytest.raises((TypeError, ValueError), match="explain"):
        mm.explain(abs, [[1.0]])
