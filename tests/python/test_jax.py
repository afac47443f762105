"""JAX arrays: eagerly and under jit, vmap, grad, jvp and scan."""

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits
from support.derivatives import CASES, Draw, N, each_case, each_function, is_inexact
from support.operations import OPERATIONS, each_operation

import manymat as mm
from support import backends

jax = backends.import_jax()
jnp = jax.numpy
on_both = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)], indirect=True
)


@pytest.fixture(autouse=True)
def device(request):
    """The default device, with 64-bit types."""
    platform = getattr(request, "param", "cpu")
    if platform == "cuda" and (backends.emulator_is_active() or jax.default_backend() != "gpu"):
        pytest.skip("this JAX has no GPU")
    with jax.default_device(jax.devices(platform)[0]), jax.enable_x64(True):
        yield jax.devices(platform)[0]


def arrays(hosts):
    return [jnp.asarray(host) for host in hosts]


def fetch(result):
    assert all(isinstance(x, jax.Array) for x in jax.tree.leaves(result))
    return jax.tree.map(np.asarray, result)


def assert_close(found, expected, tolerance=1e-10):
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, tolerance, tolerance), found, expected)


def of_inexact(case, operands, **options):
    """The call as a function of its floating-point operands, and those."""

    def function(*values):
        given = iter(values)
        return case(*(next(given) if is_inexact(x) else x for x in operands), **options)

    return function, tuple(filter(is_inexact, operands))


@on_both
@each_operation()
def test_results_are_right_and_stay_on_the_device(device, op):
    operands = op.sample()
    result = op(*arrays(operands))
    assert all(x.devices() == {device} for x in as_tuple(result))
    op.verify(operands, fetch(result))
    assert_same_bits(fetch(jax.jit(op.__call__)(*arrays(operands))), fetch(result))


@each_case()
def test_both_modes_match_finite_differences(case):
    function, values = of_inexact(case, arrays(case.sample("complex128")))
    tangents = of_inexact(case, arrays(case.sample("complex128", seed=1)))[1]
    ahead, behind = (
        function(*(x + h * t for x, t in zip(values, tangents, strict=True))) for h in (1e-6, -1e-6)
    )

    @jax.jit
    def both(values, tangents):
        results, pull_back = jax.vjp(function, *values)
        return jax.jvp(function, values, tangents)[1], pull_back(results), results

    forward, backward, cotangents = fetch(both(values, tangents))
    assert_close(forward, jax.tree.map(lambda x, y: (x - y) / 2e-6, *fetch((ahead, behind))), 1e-6)
    pairings = [sum(np.sum(x * y).real for x, y in zip(*pair, strict=True)) for pair in
                ((forward, cotangents), (backward, fetch(tangents)))]  # fmt: skip
    assert_close(*pairings)


@on_both
@each_case("cholesky", "solve:shared", "slogdet", "eigh", "matrix_exp", "powmh", "polar")
def test_every_way_to_a_hessian_agrees(device, case):
    a, *others = arrays(case.sample("float64", ()))

    def loss(x):
        return sum(jnp.sin(part).sum() for part in case(x, *others))

    forward, backward = jax.jacfwd, jax.jacrev
    pairs = (forward, backward), (backward, backward), (backward, forward), (forward, forward)
    first, *rest = jax.jit(lambda x: [outer(inner(loss))(x) for outer, inner in pairs])(a)
    assert_close(rest, [first] * 3)
    gradient, step = jax.jit(jax.grad(loss)), Draw("float64", ()).any()
    assert_close(
        (first * step).sum((2, 3)), (gradient(a + 1e-6 * step) - gradient(a - 1e-6 * step)) / 2e-6, 1e-6
    )


@each_function
def test_vmap_over_the_last_operand_is_a_loop(case):
    *others, first = arrays(case.sample("float64"))
    second = arrays(case.sample("float64", seed=1))[-1]
    found = jax.jit(jax.vmap(lambda x: case(*others, x), -1))(jnp.stack([first, second], -1))
    assert_close(found, jax.tree.map(lambda *x: np.stack(x), case(*others, first), case(*others, second)))


@on_both
def test_grad_through_scan_vmap_and_checkpoint(device):
    a, b = arrays(CASES["solve"].sample("float64", (4, 2)))

    def loss(solve, a, b):
        step = jax.checkpoint(lambda x, matrices: (jax.vmap(solve, (0, None))(matrices, x).mean(0), None))
        return jnp.square(jax.lax.scan(step, b, a)[0]).sum()

    found, expected = (jax.grad(loss, (1, 2))(solve, a, b[0, 0]) for solve in (mm.solve, jnp.linalg.solve))
    assert_close(found, expected)


def test_gradients_with_sizes_and_a_masked_failure():
    a, b = CASES["solve"].sample("float64", (3,))
    a[0, 2], a[0, :, 2], a[1] = np.nan, np.nan, 0

    def loss(a, b):
        x, status = mm.solve(a, b, sizes=[2, N, N], errors="status")
        return jnp.square(jnp.where(status[:, None, None] == 0, x, 0)).sum()

    def peer(a, b):
        return sum(jnp.square(jnp.linalg.solve(a[i, :n, :n], b[:n])).sum() for i, n in ((0, 2), (2, N)))

    assert_close(*(jax.jit(jax.grad(f, (0, 1)))(*arrays([a, b[0]])) for f in (loss, peer)))


@pytest.mark.parametrize(
    ("name", "slope"), [("sqrtmh", 0.5), ("logmh", 1), ("expmh", np.e), ("powmh", -0.5), ("matrix_exp", np.e)]
)
def test_a_matrix_function_s_gradient_at_the_identity_is_its_slope(name, slope):
    g = Draw("float64", ()).any()
    found = jax.grad(lambda a: (CASES[name].call(a) * (g + g.T)).sum())(jnp.eye(N))
    assert_close(found, slope * (g + g.T))


def test_gradients_at_singular_matrices_and_ties():
    assert_close(jax.grad(mm.det)(jnp.array([[1.0, 2], [2, 4]])), np.array([[4, -2], [-2, 1]]))
    assert_close(jax.grad(lambda a: mm.matrix_rank(a) * a.sum())(jnp.eye(2)), np.full((2, 2), 2))
    tied = jnp.diag(jnp.array([1.0, 1, 3]))
    found = jax.grad(lambda a: mm.eigh(a).eigenvectors[0, 2])(tied)
    assert_close(found, np.array([[0, 0, 0.25], [0, 0, 0], [0.25, 0, 0]]))
    assert np.isnan(jax.grad(lambda a: mm.eigh(a).eigenvectors[0, 0])(tied)).any()


@on_both
def test_a_failure_raises_eagerly_and_is_nan_when_traced(device):
    a = jnp.stack([jnp.eye(N), -jnp.eye(N)])
    with pytest.raises(mm.LinAlgError, match="index 1 is not positive definite") as caught:
        mm.cholesky(a)
    assert caught.value.status.tolist() == [0, 1]
    for transform in (jax.jit, jax.vmap):
        assert np.isnan(transform(mm.cholesky)(a)).all((1, 2)).tolist() == [False, True]
        assert transform(lambda x: mm.cholesky(x, errors="status"))(a)[1].tolist() == [0, 1]


@on_both
@pytest.mark.parametrize("n", [32, 130])
def test_calls_that_need_a_workspace_or_a_vendor_s_library(device, n):
    op = OPERATIONS["solve"]
    a, b = op.sample(batch=(3,), n=n)
    assert op.explain(*arrays([a[0], b])).workspace_bytes > 0

    def twice(a, b):
        x = mm.solve(a, b)
        return x, mm.matmul(a, mm.solve(a, mm.matmul(a, x)))

    x, again = fetch(jax.jit(twice)(*arrays([a[0], b])))
    op.verify([np.broadcast_to(a[0], a.shape), b], x)
    np.testing.assert_allclose(again, b, atol=1e-4 * np.abs(b).max())


@on_both
def test_a_call_waits_for_the_work_before_it(device):
    (a,) = arrays(OPERATIONS["inv"].sample())

    def late(a):
        slow = jax.lax.fori_loop(
            0, 20, lambda _, x: jnp.tanh(x @ x), jnp.ones((512, 512), a.dtype) + a[0, 0, 0] ** 2
        )
        return mm.inv(a * jnp.sign(slow[0, 0]))

    assert_same_bits(fetch(jax.jit(late)(a)), fetch(mm.inv(a)))


def test_gradients_where_promotion_is_forbidden():
    (a,) = arrays(CASES["eigh"].sample("complex128"))
    gradient = jax.grad(lambda x: mm.eigh(x).eigenvectors.real.sum())
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        found = jax.jit(gradient)(a)
    assert_close(found, jax.jit(gradient)(a))


def test_subnormal_numbers_are_kept_on_xla_s_threads():
    a = np.diag([1e-40, 1, 1]).astype("float32")
    assert_same_bits(fetch(jax.jit(mm.slogdet)(jnp.asarray(a))), tuple(map(np.asarray, mm.slogdet(a))))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("precision", [None, "double"])
def test_types_without_x64(dtype, precision):
    a = Draw("float32").dominant().astype(jnp.dtype(dtype))
    with jax.enable_x64(False):
        found = mm.solve(jnp.asarray(a), [1, 2, 3], precision=precision)
        assert jax.grad(lambda x: mm.inv(x, precision=precision).sum())(jnp.asarray(a)).dtype == dtype
        assert mm.det(jnp.eye(2, dtype=int)).dtype == "float32"
    assert_same_bits(fetch(found), mm.solve(a, [1, 2, 3], precision=precision))


@pytest.mark.parametrize("shape", [(0, N, N), (2, 0, 0)])
def test_empty_arrays(shape):
    assert_same_bits(fetch(mm.det(jnp.zeros(shape))), mm.det(np.zeros(shape)))


def test_an_exported_function_takes_any_batch():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("count, 3, 3"), "float64")
    unchecked = [jax.export.DisabledSafetyCheck.custom_call("manymat")]
    exported = jax.export.export(jax.jit(mm.inv), platforms=["cpu"], disabled_checks=unchecked)(shape)
    a = Draw("float64", (5,)).spread()
    assert_same_bits(fetch(exported.call(a)), mm.inv(a))


def test_misuse_is_named():
    a = jnp.eye(N)
    with pytest.raises(ValueError, match=r"solve: b has shape \(2,\)"):
        jax.jit(mm.solve)(a, jnp.ones(2))
    with pytest.raises(TypeError, match="solve: b is a NumPy array, but a is a JAX array"):
        mm.solve(a, np.ones(N))
    with pytest.raises(TypeError, match="inv: out is a JAX array, which cannot be written"):
        mm.inv(a, out=a)
    with pytest.raises(ValueError, match="inv: errors is 'no'"):
        mm.inv(a, errors="no")
