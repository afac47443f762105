"""torch.func, torch.compile, export, autocast and the registered operators."""

import importlib

import numpy as np
import pytest
from support.backends import TENSORS, on
from support.derivatives import CASES, N, each_case, each_function, is_inexact

import manymat as mm
from support import processes

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.(script|trace)")
assert_close = torch.testing.assert_close


def tensors(case, dtype="float64", batch=(2,), device="cpu", seed=0, requires_grad=False):
    hosts = case.sample(dtype, batch, seed)
    return [torch.tensor(x, device=device, requires_grad=requires_grad and is_inexact(x)) for x in hosts]


def loss_of(case):
    return lambda *operands: sum(x.real.sin().sum() for x in case(*operands))


def value_and_gradients(function, inputs):
    value = function(*inputs)
    return value, torch.autograd.grad(value, [x for x in inputs if x.requires_grad])


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()


@each_case()
def test_vmap_over_any_operand_is_a_loop(case):
    first, second = tensors(case, "complex128"), tensors(case, "complex128", seed=1)
    for position in range(len(first)):
        axes = [None] * len(first)
        axes[position] = -1
        stacked, changed = list(first), list(first)
        stacked[position] = torch.stack([first[position], second[position]], -1)
        changed[position] = second[position]
        expected = tuple(map(torch.stack, zip(case(*first), case(*changed), strict=True)))
        assert_close(torch.func.vmap(case, tuple(axes))(*stacked), expected)


def test_vmap_over_sizes_alone():
    (a,), sizes = tensors(CASES["inv"]), torch.tensor([[1, 2], [3, 0], [2, 2]])
    found = torch.func.vmap(lambda each: mm.inv(a, sizes=each))(sizes)
    assert_close(found, mm.inv(a.expand(3, -1, -1, -1), sizes=sizes))


@each_function
def test_every_way_to_a_jacobian_or_hessian_agrees(case):
    a, *others = tensors(case, batch=())
    func = torch.func

    def loss(x):
        return loss_of(case)(x, *others)

    jacobian = torch.autograd.functional.jacobian(loss, a)
    for transform in (func.grad, func.jacrev, func.jacfwd):
        assert_close(transform(loss)(a), jacobian)
    assert_close(func.vmap(func.grad(loss))(torch.stack([a, a]))[1], jacobian)
    hessian = torch.autograd.functional.hessian(loss, a)
    assert_close(torch.autograd.functional.hessian(loss, a, vectorize=True), hessian)
    assert_close(func.hessian(loss)(a), hessian)
    assert_close(func.jacfwd(func.jacfwd(loss))(a), hessian)
    assert_close(func.jacrev(func.jacfwd(loss))(a), hessian)


@each_function
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_the_older_vmap_of_batched_gradients(case, dtype):
    inputs = tensors(case, dtype, batch=(), requires_grad=True)
    # Its forward mode fails inside PyTorch on the conjugate view that makes an operand Hermitian.
    forward = dtype == "float64" or not case.hermitian
    options = {"check_batched_grad": True, "check_batched_forward_grad": forward, "check_forward_ad": True}
    assert torch.autograd.gradcheck(case, inputs, fast_mode=True, **options)


def test_a_failure_raises_under_grad_and_is_nan_under_vmap():
    a = torch.stack([torch.eye(N), torch.zeros(N, N)])
    with pytest.raises(mm.LinAlgError, match="index 1"):
        torch.func.grad(lambda x: mm.inv(x).sum())(a)
    assert torch.func.vmap(mm.inv)(a).isnan().all((1, 2)).tolist() == [False, True]
    assert torch.func.vmap(lambda x: mm.inv(x, errors="status"))(a)[1].tolist() == [0, 1]


@on(*TENSORS)
@each_function
def test_opcheck(backend, case):
    importlib.import_module("manymat._frameworks.torch.operators")  # as the first traced call does
    inputs = tensors(case, "complex128", device=backend.device, requires_grad=True)
    operator = getattr(torch.ops.manymat, case.name).default
    absent = [None] * (len(operator._schema.arguments) - 5 - len(inputs))
    beta = float(case.name == "gemm")
    if beta:
        inputs[2] = inputs[2][None]
    # Tracing with gradients costs seconds, and the compiled tests below do it for every function.
    checks = ["test_schema", "test_autograd_registration", "test_faketensor"]
    checks += ["test_aot_dispatch_dynamic"] * (case.name in ("cholesky_solve", "lu_factor"))
    report = torch.library.opcheck(operator, (*inputs, *absent, 0, 1.0, 0.0, beta, 0.0), test_utils=checks)
    assert set(report.values()) == {"SUCCESS"}


def test_explain_refuses_a_tensor_without_memory():
    with pytest.raises(ValueError, match="explain: a tensor is traced or has no memory"):
        mm.explain(mm.inv, torch.eye(N, device="meta"))


@each_case()
def test_meta_tensors_get_the_real_shapes_and_types(case):
    inputs = tensors(case, "float32")
    found = case.call(*(x.to("meta") for x in inputs))
    assert_close(found, case.call(*inputs), check_device=False)


@each_function
def test_a_whole_graph_with_gradients(case):
    inputs = tensors(case, "complex128", requires_grad=True)
    compiled = torch.compile(loss_of(case), fullgraph=True, backend="aot_eager")
    assert_close(value_and_gradients(compiled, inputs), value_and_gradients(loss_of(case), inputs))


def likelihood(root, y):
    covariance = mm.gemm(root, root.mT, torch.eye(N, device=y.device), alpha=0.5, beta=1)
    factor, status = mm.cholesky(covariance, errors="status")
    fit = mm.matmul(y.mT, mm.cholesky_solve(factor, y)).sum((-2, -1))
    return torch.where(status == 0, fit + mm.slogdet(covariance).logabsdet, 0).sum()


@on(*TENSORS)
def test_inductor_compiles_once_for_every_batch_size(backend):
    compiled = torch.compile(likelihood, fullgraph=True, dynamic=True)
    for count in (5, 8, 21):
        inputs = tensors(CASES["solve"], "float64", (count,), backend.device, requires_grad=True)
        with torch.compiler.set_stance("default" if count == 5 else "fail_on_recompile"):
            assert_close(value_and_gradients(compiled, inputs), value_and_gradients(likelihood, inputs))


@on(*TENSORS)
def test_inductor_with_complex_gradients(backend):
    case = CASES["cholesky_solve:upper"]
    inputs = tensors(case, "complex128", device=backend.device, requires_grad=True)
    compiled = torch.compile(loss_of(case), fullgraph=True)
    assert_close(value_and_gradients(compiled, inputs), value_and_gradients(loss_of(case), inputs))


@on("torch-cuda")
def test_inductor_with_cuda_graphs(backend):
    from torch._dynamo.utils import counters

    counters.clear()
    compiled = torch.compile(likelihood, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):  # warm-up, capture and two replays
        inputs = tensors(CASES["solve"], "float64", (5,), "cuda", seed, requires_grad=True)
        torch.compiler.cudagraph_mark_step_begin()
        assert_close(value_and_gradients(compiled, inputs), value_and_gradients(likelihood, inputs))
    assert not counters["inductor"]["cudagraph_skips"]


def test_compiled_options_failures_and_transforms():
    def function(a, out, sizes):
        mm.inv(a, out=out, sizes=sizes)
        _, tangent = torch.func.jvp(mm.inv, (a,), (torch.ones_like(a),))
        mapped = torch.func.vmap(torch.func.grad(lambda x: mm.slogdet(x).logabsdet))(a)
        return (
            mm.solve(a, [1, 2, 3], precision="double"),
            mm.matrix_rank(a, rtol=0.5),
            mm.qr(a).R,
            tangent,
            mapped,
        )

    (a,), sizes = tensors(CASES["inv"], "float32"), torch.tensor([2, 3])
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    found, expected = torch.empty_like(a), torch.empty_like(a)
    assert_close((compiled(a, found, sizes), found), (function(a, expected, sizes), expected))
    a[1] = 0
    assert compiled(a, found, sizes)[0].isnan().all(1).tolist() == [False, True]


def test_numbers_that_change_between_compiled_calls():
    def function(a, number):
        return mm.gemm(a, a, alpha=number), mm.matrix_rank(a, rtol=number)

    compiled, (a,) = torch.compile(function, fullgraph=True, backend="aot_eager"), tensors(CASES["inv"])
    for number in (0.1, 0.5, 0.9):
        assert_close(compiled(a, number), function(a, number))


def test_misuse_is_named_while_tracing():
    with pytest.raises(Exception, match=r"inv: a has shape \(2, 3\)"):
        torch.compile(mm.inv, fullgraph=True, backend="aot_eager")(torch.ones(2, 3))


def test_the_very_first_call_may_be_compiled():
    script = """
        import manymat as mm, torch
        compiled = torch.compile(lambda a: mm.det(a), fullgraph=True, backend="aot_eager")
        print(compiled(2 * torch.eye(3)).item())
    """
    assert processes.run(script) == "8.0"


class Solver(torch.nn.Module):
    def forward(self, a, b):
        return mm.solve(a, b).square().sum()


def exported(a, b):
    batch = {0: torch.export.Dim("batch")}
    return torch.export.export(Solver(), (a, b), dynamic_shapes=(batch, batch)).module()


def recorded(a, b):
    from torch.fx.experimental.proxy_tensor import make_fx

    return make_fx(Solver())(a, b)


@pytest.mark.parametrize("trace", [exported, recorded, lambda a, b: torch.jit.trace(Solver(), (a, b))])
def test_a_traced_graph_keeps_the_call_and_both_derivatives(trace):
    graph = trace(*tensors(CASES["solve"], batch=(4,)))
    inputs = tensors(CASES["solve"], batch=(4,), seed=1, requires_grad=True)
    assert_close(graph(*inputs), Solver()(*inputs))
    assert torch.autograd.gradcheck(graph, inputs, check_forward_ad=True, fast_mode=True)


def test_a_saved_program_loads_in_a_fresh_process(tmp_path):
    path = str(tmp_path / "solver.pt2")
    torch.export.save(torch.export.export(Solver(), tuple(tensors(CASES["solve"]))), path)
    processes.run(f"""
        import torch
        import manymat.torch

        program = torch.export.load({path!r})
        assert "manymat.solve" in str(program.graph)
        (a, b), _ = program.example_inputs
        torch.testing.assert_close(program.module()(a, b), torch.linalg.solve(a, b).square().sum())
    """)


def test_an_exported_graph_under_torch_func():
    a, b = tensors(CASES["solve"], batch=(4,))
    found, expected = (
        torch.func.vmap(torch.func.grad(f))(a[None], b[None]) for f in (exported(a, b), Solver())
    )
    assert_close(found, expected)


@on(*TENSORS)
@each_case("cholesky", "solve", "eigh", "matmul")
def test_autocast_changes_neither_results_nor_gradients(backend, case):
    inputs = tensors(case, "float32", device=backend.device, requires_grad=True)
    with torch.autocast(backend.device, torch.bfloat16):
        found = value_and_gradients(loss_of(case), inputs)
    assert_close(found, value_and_gradients(loss_of(case), inputs), rtol=0, atol=0)


def test_inference_mode_eager_and_compiled():
    with torch.inference_mode():
        a, b = tensors(CASES["solve"])
        expected = np.linalg.solve(a.numpy(), b.numpy())
        for solve in (mm.solve, torch.compile(mm.solve, fullgraph=True, backend="aot_eager")):
            np.testing.assert_allclose(solve(a, b), expected)
        assert mm.solve(a, b, out=b) is b
