"""The derivative rules, held to finite differences through PyTorch's autograd."""

import numpy as np
import pytest
from support.backends import TENSORS, on
from support.derivatives import CASES, SIZED, Draw, N, each_case, each_function, each_wide_dtype, is_inexact

import manymat as mm

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script")  # from PyTorch's own forward-mode set-up


def leaves(hosts, device="cpu"):
    return [torch.tensor(host, device=device, requires_grad=is_inexact(host)) for host in hosts]


def check_first_order(function, inputs):
    assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True)


def check_two_orders(function, inputs):
    check_first_order(function, inputs)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


def gradients(loss, inputs):
    return torch.autograd.grad(loss, [x for x in inputs if x.requires_grad])


def total(results):
    return sum((x.real + 2 * x.imag if x.is_complex() else x).sum() for x in results)


@each_case()
@each_wide_dtype
def test_both_modes_and_second_order(case, dtype):
    check_two_orders(case, leaves(case.sample(dtype)))


@on("torch-cuda")
@each_function
def test_gradients_on_the_gpu_are_those_on_the_cpu(backend, case):
    here, there = (leaves(case.sample("complex128"), device) for device in ("cpu", "cuda"))
    found = gradients(total(case(*there)), there)
    torch.testing.assert_close(found, gradients(total(case(*here)), here), check_device=False)


@each_case(*SIZED)
@each_wide_dtype
def test_sizes_with_nan_in_the_padding(case, dtype):
    sizes = torch.tensor([2, 0, N])
    inputs = leaves(case.sample(dtype, (3,)))
    inside = torch.arange(N) < sizes[:, None]

    def with_nan(x):
        rows, columns = (inside if extent == N else torch.tensor([[True]]) for extent in x.shape[1:])
        return torch.where(rows[:, :, None] & columns[:, None], x, torch.nan)

    check_two_orders(lambda *operands: case(*map(with_nan, operands), sizes=sizes), inputs)
    (ga, *_) = gradients(total(case(*inputs, sizes=sizes)), inputs)
    assert not ga[~(inside[:, :, None] & inside[:, None])].any()


@pytest.mark.parametrize("name", ["cholesky", "eigh", "eigvalsh", "inv:pos", "solve:pos", "sqrtmh", "expmh"])
def test_a_hermitian_operand_has_a_hermitian_gradient_and_its_other_triangle_is_not_read(name):
    case, (a, *others) = CASES[name], CASES[name].sample("complex128")
    function = getattr(mm, name.split(":")[0])
    a = (a + a.conj().swapaxes(-1, -2)) / 2
    whole, half = leaves([a, *others]), leaves([np.where(np.tri(N, dtype=bool), a, np.nan), *others])
    results = function(*half, **case.options)
    found = gradients(total(results if isinstance(results, tuple) else [results]), half)
    torch.testing.assert_close(found, gradients(total(case(*whole)), whole))


@each_case("cholesky_solve", "cholesky_inverse", "cholesky_update", "solve_triangular")
def test_a_triangle_s_gradient_is_zero_outside_it_whatever_lies_there(case):
    a, *others = case.sample("complex128")
    clean, dirty = leaves([a, *others]), leaves([np.where(np.tri(N, dtype=bool), a, np.nan), *others])
    found = gradients(total(case(*dirty)), dirty)
    torch.testing.assert_close(found, gradients(total(case(*clean)), clean))
    assert not found[0].triu(1).any()


FALLIBLE = [name for name in CASES if ":" not in name and name not in ("matmul", "gemm")]
FALLIBLE += ["solve:pos", "solve_triangular:right", "lu_factor:tall", "qr:r", "qr:complete", "svd:wide"]
FALLIBLE += [
    "eigh:general",
    "eigvalsh:general",
    "pinv:cut",
    "lstsq:cut",
    "powmh:cut",
    "polar:tall",
    "polar:wide",
]


@each_case(*FALLIBLE)
@pytest.mark.parametrize("fault", [0, np.nan])
@each_wide_dtype
def test_a_failed_matrix_that_is_masked_out_adds_zero(case, fault, dtype):
    a, *others = case.sample(dtype, (3,))
    a[1] = fault
    inputs = leaves([a, *(x[0] for x in others)])  # the others are shared
    kept = torch.tensor([True, False, True])
    found = gradients(total(x[kept] for x in case(*inputs, errors="nan")), inputs)
    expected = gradients(total(case(inputs[0][kept], *inputs[1:])), inputs)
    torch.testing.assert_close(found, expected)


@each_case(*FALLIBLE)
def test_a_failed_matrix_that_counts_has_a_gradient_of_nan(case):
    a, *others = case.sample("float64", (3,))
    a[1] = np.nan
    inputs = leaves([a, *others])
    ga, *_ = gradients(total(case(*inputs, errors="nan")), inputs)
    assert ga[1, 0, 0].isnan()
    assert ga[[0, 2]].isfinite().all()


@each_case("solve", "cholesky_solve", "solve_triangular", "lu_solve", "lstsq")
def test_a_masked_column_of_nan_adds_zero(case):
    *others, b = case.sample("float64")
    b[0, 1, 1] = np.nan
    inputs = leaves([*others, b])
    found = gradients(case(*inputs)[0][..., 0].sum(), inputs)
    torch.testing.assert_close(found, gradients(case(*inputs[:-1], inputs[-1][..., :1])[0].sum(), inputs))


@pytest.mark.parametrize("size", [-1, N + 1])
def test_a_size_out_of_range_is_a_failure_like_any_other(size):
    (a,) = leaves(CASES["inv"].sample("float64"))
    inverse = mm.inv(a, sizes=[N, size], errors="nan")
    assert torch.autograd.grad(inverse.sum(), a, retain_graph=True)[0][1].isnan().all()
    assert not gradients(inverse[0].sum(), [a])[0][1].any()


def test_the_hessian_too_leaves_a_masked_failure_out():
    a, b = map(torch.tensor, CASES["solve"].sample("float64"))
    a[1] = -9 * torch.eye(N)

    def loss(shift, count):
        factor = mm.cholesky((a + a.mT)[:count] + shift * torch.eye(N), errors="nan")
        return mm.cholesky_solve(factor, b[0], errors="nan")[0].square().sum()

    shift = torch.tensor(0.5, dtype=torch.float64)
    found, expected = (torch.autograd.functional.hessian(lambda x, n=n: loss(x, n), shift) for n in (2, 1))
    torch.testing.assert_close(found, expected)


SINGULAR = {
    "rank 2": [[1, 2, 3], [4, 5, 6], [7, 8, 9]],
    "rank 1": [[1, 2, 3], [2, 4, 6], [3, 6, 9]],
    "nilpotent": [[0, 1, 0], [0, 0, 1], [0, 0, 0]],
    "zero column": [[0, 1, 2], [0, 3, 5], [0, 7, 4]],
    "zero": np.zeros((3, 3)),
    "identity": np.eye(3),
    "2 x 2": [[1, 2], [2, 4]],
    "1 x 1": [[0]],
}


@pytest.mark.parametrize("name", SINGULAR)
@each_wide_dtype
def test_det_at_singular_matrices(name, dtype):
    a = np.array(SINGULAR[name], dtype) * (1 + 2j if dtype == "complex128" else 1)
    check_two_orders(mm.det, leaves([a]))


def test_det_s_gradient_is_in_range_where_det_is_not():
    (a,) = leaves([np.diag([1e-30, 2e-30]).astype("float32")])
    torch.testing.assert_close(gradients(mm.det(a), [a])[0], a.detach().flip(0, 1), rtol=1e-6, atol=0)


def with_eigenvalues(values, dtype):
    """Exactly these, since the vectors are a permutation."""
    return np.diag(np.array(values, dtype))[::-1, ::-1].copy()


def hermitian(a):
    return (a + a.mH) / 2


@each_wide_dtype
def test_eigvalsh_at_repeated_values(dtype):
    inputs = leaves([with_eigenvalues([1, 1, 2], dtype)])
    check_first_order(lambda a: mm.eigvalsh(hermitian(a)).exp().sum(), inputs)


@each_wide_dtype
def test_a_simple_eigenvector_beside_a_tie(dtype):
    inputs = leaves([with_eigenvalues([1, 1, 2], dtype)])
    check_first_order(lambda a: mm.eigh(hermitian(a)).eigenvectors[:, 2], inputs)


def test_a_tied_eigenvector_has_no_gradient():
    (a,) = leaves([np.eye(N)])
    w, v = mm.eigh(a)
    for loss in (v[0, 0], ((v * w.exp()) @ v.mT).sum()):
        assert torch.autograd.grad(loss, a, retain_graph=True)[0].isnan().any()


@each_wide_dtype
def test_svdvals_at_repeated_values(dtype):
    inputs = leaves([with_eigenvalues([1, 1, 2], dtype)])
    check_first_order(lambda a: mm.svdvals(a).exp().sum(), inputs)


@each_wide_dtype
@pytest.mark.parametrize("shape", [(3, 3), (4, 3), (3, 4)], ids=str)
@pytest.mark.parametrize("tied", [0, 1])
def test_a_simple_singular_pair_beside_a_tie(dtype, shape, tied):
    a = np.zeros(shape, dtype)
    a[:3, :3] = with_eigenvalues([tied, tied, 2], dtype)

    def largest_pair(a):
        u, _, vh = mm.svd(a)
        return u[:, 0], vh[0]

    check_first_order(largest_pair, leaves([a]))


@each_wide_dtype
def test_the_null_vector_of_a_wide_matrix_whose_values_tie(dtype):
    check_first_order(lambda a: mm.svd(a).Vh[-1], leaves([np.eye(2, 3, dtype=dtype)]))


@each_wide_dtype
@pytest.mark.parametrize("is_exact", [True, False])
def test_the_null_vector_of_a_tall_matrix(dtype, is_exact):
    """As in fitting a homography to exact points. Its phase goes with a column of U that nothing settles."""

    def projector(a):
        v = mm.svd(a).Vh[-1]
        return v.conj()[:, None] * v

    draw = Draw(dtype, ())
    inputs = leaves([draw.spread(4, 2) @ (np.eye(2, N) if is_exact else draw.spread(2, N))])
    assert torch.autograd.gradcheck(projector, inputs, check_forward_ad=dtype == "float64")


def test_one_of_several_null_vectors_has_no_gradient():
    (a,) = leaves([Draw("float64", ()).spread(1, N)])
    assert gradients(mm.svd(a).Vh[-1, 0], [a])[0].isnan().all()


@each_wide_dtype
@pytest.mark.parametrize("coupling", [0, 1], ids=["repeated", "defective"])
def test_a_simple_eigenpair_of_a_general_matrix_beside_a_tie(dtype, coupling):
    def last_pair(a):
        w, v = mm.eig(a)
        return w[2], v[:, 2]

    check_first_order(last_pair, leaves([np.array([[1, coupling, 1], [0, 1, 2], [0, 0, 4]], dtype)]))


@each_wide_dtype
@pytest.mark.parametrize("rtol", [None, 1e-3])
def test_pinv_and_lstsq_at_a_constant_low_rank(dtype, rtol):
    def both(left, right, b):
        a = left[:, None] * right
        return mm.pinv(a, rtol=rtol), mm.lstsq(a, b, rtol=rtol).solution

    # Powers of two keep the product's rank exact.
    hosts = np.array([1, 2, 4, 2], dtype), np.array([2, 1, -1], dtype), Draw(dtype).entries(4)
    check_first_order(both, leaves(hosts))
    # With an rtol, forward mode over reverse meets the vectors of the tied zeros, and gives NaN.
    assert torch.autograd.gradgradcheck(both, leaves(hosts), check_fwd_over_rev=rtol is None, fast_mode=True)


def test_rtol_has_a_gradient_of_zero_and_a_rank_has_none():
    a, rtol = leaves([Draw("float64").spread(), np.array([0.5, 0.1])])
    assert not gradients(mm.pinv(a, rtol=rtol).sum(), [rtol])[0].any()
    rank = mm.matrix_rank(a, rtol=rtol)
    assert (rank.tolist(), rank.requires_grad) == ([2, 3], False)


@each_wide_dtype
@pytest.mark.parametrize("name", ["sqrtmh", "logmh", "expmh", "powmh", "polar", "matrix_exp"])
@pytest.mark.parametrize("values", [(1, 1, 1), (2, 2, 5), (2, 2 + 1e-13, 2 + 1e-7)], ids=str)
def test_matrix_functions_at_repeated_values(dtype, name, values):
    q = np.linalg.qr(Draw(dtype, ()).any()).Q
    a = np.stack([np.diag(values), (q * values) @ q.conj().T]).astype(dtype)
    check_first_order(CASES[name], leaves([a]))


def test_the_root_and_the_rotation_of_the_identity():
    g = torch.arange(9.0).reshape(3, 3)
    a = torch.eye(3, requires_grad=True)
    torch.testing.assert_close(gradients((mm.sqrtmh(a) * g).sum(), [a])[0], (g + g.T) / 4)
    torch.testing.assert_close(gradients((mm.polar(a).unitary * g).sum(), [a])[0], (g - g.T) / 2)


@pytest.mark.parametrize("values", [(2, 2, -1), (3, 1, 0), (1, 1, 0)], ids=str)
def test_the_nearest_rotation_of_a_reflection_or_of_points_in_a_plane(values):
    check_first_order(CASES["polar:proper"], leaves([np.diag(values).astype(float)]))


@each_wide_dtype
def test_powers_of_a_singular_matrix(dtype):
    a, hermitian = np.diag([0, 0, 2]).astype(dtype), CASES["powmh"]
    check_first_order(lambda x: hermitian(x @ x.mH, p=2), leaves([a]))
    check_first_order(lambda x: hermitian(x @ x.mH, rtol=0.01), leaves([a]))
    (x,) = leaves([a])
    assert gradients(total([mm.sqrtmh(x)]), [x])[0].isnan().all()


@each_case("sqrtmh", "logmh", "powmh")
def test_a_matrix_outside_the_domain_has_a_gradient_of_nan_unless_it_is_masked_out(case):
    (a,) = leaves([np.stack([np.eye(N), -np.eye(N)])])
    assert gradients(total(case(a, errors="nan")), [a])[0][1].isnan().all()
    assert not gradients(case(a, errors="nan")[0][0].sum(), [a])[0][1].any()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_exponential_s_gradient_scales_with_the_loss(scale):
    inputs = leaves(CASES["matrix_exp"].sample("float64"))
    plain, scaled = (gradients(mm.matrix_exp(*inputs).sum() * s, inputs)[0] for s in (1, scale))
    torch.testing.assert_close(scaled / scale, plain, rtol=1e-12, atol=0)


def test_a_complete_q_has_a_gradient_only_where_a_settles_it():
    check_two_orders(lambda a: mm.qr(a, mode="complete"), leaves([Draw("float64").spread(N, 2)]))
    for host in (Draw("float64").spread(N, 1), Draw("complex128").spread(N, 2)):
        (a,) = leaves([host])
        assert gradients(total(mm.qr(a, mode="complete")), [a])[0].isnan().all()


@each_function
def test_empty_batches_and_matrices(case):
    for hosts in (case.sample("complex128", (0,)), [x[..., :0] for x in case.sample("complex128")]):
        if hosts[0].shape[-1] == 0:
            hosts = [x[..., :0, :] if is_inexact(x) and x.ndim > 1 else x for x in hosts]
        inputs = leaves(hosts)
        for found, x in zip(gradients(total(case(*inputs)), inputs), filter(is_inexact, inputs), strict=True):
            assert found.shape == x.shape
            assert not found.any()


@on(*TENSORS)
@each_case("cholesky", "solve", "eigh", "matmul")
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_a_16_bit_gradient_is_rounded_once(backend, case, dtype):
    narrow = [x.detach().to(dtype).requires_grad_() for x in leaves(case.sample("float32"), backend.device)]
    wide = [x.detach().float().requires_grad_() for x in narrow]
    function = getattr(mm, case.name)
    found, expected = (function(*inputs) for inputs in (narrow, wide))
    found, expected = (x[-1] if isinstance(x, tuple) else x for x in (found, expected))
    assert found.dtype == dtype
    rounded = [g.to(dtype) for g in gradients(expected.sum(), wide)]
    torch.testing.assert_close(list(gradients(found.sum(), narrow)), rounded)


def test_precision_double_holds_for_the_gradient_too():
    hilbert = (1 / (np.arange(5) + np.arange(5)[:, None] + 1)).astype("float32")
    (narrow,), (wide,) = leaves([hilbert]), leaves([hilbert.astype("float64")])
    (found,) = gradients(mm.inv(narrow, precision="double").sum(), [narrow])
    assert torch.equal(found, gradients(mm.inv(wide).sum(), [wide])[0].float())


def test_lists_and_mixed_types_get_gradients_of_their_operand_s_type():
    (a,), (b,) = leaves([Draw("float32").spread()]), leaves([Draw("complex128").any()])
    found = gradients(total([mm.solve(a, b), mm.solve(a, [1, 2, 3])]), [a, b])
    vector = torch.tensor([1.0, 2, 3])
    peer = total([torch.linalg.solve(a.to(b.dtype), b), torch.linalg.solve(a, vector)])
    torch.testing.assert_close(found, gradients(peer, [a, b]), rtol=1e-5, atol=1e-5)


def test_what_a_rule_does_not_read_may_change_in_place():
    a, b = leaves(CASES["matmul"].sample("float64"))
    torch.testing.assert_close(
        gradients(mm.matmul(a, b).relu_().sum(), [a, b]), gradients((a @ b).relu().sum(), [a, b])
    )


@on(*TENSORS)
def test_a_failure_raises_as_it_does_without_gradients(backend):
    (a,) = leaves([np.stack([np.eye(N), -np.eye(N)])], backend.device)
    with pytest.raises(torch.linalg.LinAlgError, match="index 1 is not positive definite") as caught:
        mm.cholesky(a)
    assert caught.value.status.tolist() == [0, 1]
    factor, status = mm.cholesky(a, errors="status")
    assert factor.requires_grad
    assert status.tolist() == [0, 1]
