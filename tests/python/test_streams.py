"""Work goes on the framework's current stream, with its allocator, and can be captured in a CUDA graph."""

import contextlib
import functools
import mmap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits, assert_status
from support.backends import on
from support.operations import OPERATIONS, N, each_operation, make_singular

import manymat as mm
from support import processes

on_both_frameworks = on("torch-cuda", "cupy")


class TorchStream:
    def __init__(self, torch):
        self.torch = torch
        self.stream = torch.cuda.Stream()

    def current(self):
        return self.torch.cuda.stream(self.stream)

    def synchronize(self):
        self.torch.cuda.synchronize()

    def keep_busy(self):
        self.torch.cuda._sleep(50_000_000)

    def capture(self, function):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=self.stream):
            result = function()
        return graph.replay, result


class CuPyStream:
    SPIN = """extern "C" __global__ void spin() {
        for (long long start = clock64(); clock64() - start < 50000000;) {}
    }"""

    def __init__(self, cupy):
        self.cupy = cupy
        self.stream = cupy.cuda.Stream(non_blocking=True)
        # A graph keeps using the blocks that were freed during its capture, so nobody else may get them.
        self.pool = cupy.cuda.MemoryPool()

    @contextlib.contextmanager
    def current(self):
        with self.stream, self.cupy.cuda.using_allocator(self.pool.malloc):
            yield

    def synchronize(self):
        self.cupy.cuda.Device().synchronize()

    def keep_busy(self):
        self.cupy.RawKernel(self.SPIN, "spin")((1,), (1,), ())

    def capture(self, function):
        with self.current():
            self.stream.begin_capture()
            try:
                result = function()
            finally:
                graph = self.stream.end_capture()
        return lambda: graph.launch(self.stream), result


@pytest.fixture
def side(backend):
    return side_stream(backend)


def side_stream(backend):
    return CuPyStream(backend.cupy) if backend.name == "cupy" else TorchStream(backend.torch)


def overwrite(targets, sources):
    for target, source in zip(targets, sources, strict=True):
        target[...] = source


def replay_with(backend, side, function, old, new):
    """Captures `function` on the operands `old`, and replays it on `new`."""
    operands = backend.arrays(old)
    side.synchronize()
    replay, result = side.capture(lambda: function(*operands))
    overwrite(operands, backend.arrays(new))
    side.synchronize()
    replay()
    side.synchronize()
    return backend.fetch(result)


@on_both_frameworks
@each_operation()
def test_a_call_waits_its_turn_on_a_side_stream(backend, side, op):
    operands = op.sample()
    expected = backend.run(op, *operands)
    ready, late = backend.arrays(operands), backend.arrays(map(np.zeros_like, operands))
    side.synchronize()
    with side.current():
        side.keep_busy()  # on any other stream the call would run ahead and read zeros
        overwrite(late, ready)
        result = op(*late)
    side.synchronize()
    assert_same_bits(backend.fetch(result), expected)


@on_both_frameworks
def test_raising_waits_for_the_side_stream(backend, side):
    (a,) = backend.arrays(OPERATIONS["cholesky"].sample())
    mm.cholesky(a)
    side.synchronize()
    with side.current(), pytest.raises(mm.LinAlgError):
        side.keep_busy()
        a[7] = 0
        mm.cholesky(a)


@on_both_frameworks
@each_operation()
@pytest.mark.parametrize("n", [N, 130])
def test_a_replayed_graph_equals_the_eager_call(backend, side, op, n):
    """Capture forbids waiting for the GPU, so this also shows that the default mode then acts as "nan"."""
    old, new = op.sample(batch=(3,), n=n), op.sample(batch=(3,), n=n, seed=1)
    make_singular(new[0], 1, pivot=2)
    expected = backend.run(op, *new, **({"errors": "nan"} if op.takes_errors else {}))
    assert_same_bits(replay_with(backend, side, op, old, new), expected)


@on_both_frameworks
def test_a_replayed_graph_renews_the_status(backend, side):
    op = OPERATIONS["solve"]
    (old_a, old_b), (a, b) = op.sample(batch=(3,), n=32), op.sample(batch=(3,), n=32, seed=1)
    b[2, 0, 0] = np.nan

    def solve(a, b):
        return op(a, b, errors="status")

    # One broadcast matrix takes several steps and a workspace.
    expected, _ = backend.run(solve, a[0], b)
    x, status = replay_with(backend, side, solve, (0 * old_a[0], old_b), (a[0], b))
    assert_status(status, [0, 0, -1])
    assert_same_bits(x, expected)


@on_both_frameworks
def test_a_kernel_can_be_loaded_during_capture(backend, side):
    op, n = OPERATIONS["cholesky"], 14 if backend.name == "cupy" else 15  # sizes that no other test uses
    new = op.sample(n=n, seed=1)
    op.verify(new, replay_with(backend, side, op, op.sample(n=n), new))


def with_gradient(torch, a, b):
    a = a.detach().requires_grad_()
    x = mm.cholesky_solve(mm.cholesky(a), b)
    return x.detach(), torch.autograd.grad(x, a, x.detach())[0]


@on("torch-cuda")
def test_the_backward_pass_waits_its_turn_on_a_side_stream(backend, side):
    torch = backend.torch
    a, b = backend.arrays(OPERATIONS["solve:pos"].sample())
    ready, expected = with_gradient(torch, a, b)
    late = torch.zeros_like(ready)
    side.synchronize()
    with side.current():
        x = mm.cholesky_solve(mm.cholesky(a.requires_grad_()), b)
        side.keep_busy()  # on any other stream the backward pass would run ahead and read zeros
        late.copy_(ready)
        (found,) = torch.autograd.grad(x, a, late)
    side.synchronize()
    assert_same_bits(backend.fetch(found), backend.fetch(expected))


@on("torch-cuda")
def test_a_graph_holds_the_backward_pass_too(backend, side):
    op, function = OPERATIONS["solve:pos"], functools.partial(with_gradient, backend.torch)
    old, new = op.sample(), op.sample(seed=1)
    expected = backend.run(function, *new)
    assert_same_bits(replay_with(backend, side, function, old, new), expected)


@on_both_frameworks
def test_the_first_call_of_a_process_can_be_captured_with_an_empty_cache(backend, tmp_path):
    script = f"""
        import test_streams as streams
        from support import backends, operations
        backend = backends.CuPy("cupy") if {backend.name == "cupy"} else backends.Torch("torch-cuda", "cuda")
        op = operations.OPERATIONS["inv"]
        new = op.sample(seed=1)
        op.verify(new, streams.replay_with(backend, streams.side_stream(backend), op, op.sample(), new))
        print("right")
    """
    assert processes.run(script, MANYMAT_CACHE_DIR=tmp_path) == "right"


@on_both_frameworks
def test_a_call_runs_on_its_arrays_device_and_not_the_current_one(backend):
    if len(mm.devices()) < 2:
        pytest.skip("needs two GPUs")
    op = OPERATIONS["inv"]
    (host,) = op.sample()
    with backend.cupy.cuda.Device(1) if backend.name == "cupy" else backend.torch.cuda.device(1):
        a = backend.array(host)
    inverse = mm.inv(a)
    assert inverse.device == a.device
    op.verify([host], backend.fetch(inverse))
    with pytest.raises(ValueError, match="b is on device cuda:0"):
        mm.solve(a, backend.array(host))


@on("torch-cuda")
@each_operation()
def test_pytorch_allocates_the_results_and_little_else(backend, op):
    cuda = backend.torch.cuda
    operands = backend.arrays(op.sample(batch=(900,)))
    op(*operands)
    cuda.reset_peak_memory_stats()
    before = cuda.memory_allocated()
    result_bytes = sum(x.nbytes for x in as_tuple(op(*operands)))
    status_and_rounding = 4 * 900 + 4 * 512
    assert result_bytes <= cuda.max_memory_allocated() - before <= result_bytes + status_and_rounding


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


@on("torch-cuda")
def test_a_hundred_thousand_calls_from_eight_threads_stay_right_and_leak_nothing(backend):
    cuda = backend.torch.cuda
    small = [(op, op.sample()) for op in OPERATIONS.values()]
    large = [(op, op.sample(batch=(3,), n=130)) for op in map(OPERATIONS.get, ("cholesky", "solve", "qr"))]
    calls = [(op, backend.arrays(x), backend.run(op, *x)) for op, x in small * 5 + large]
    streams = [cuda.Stream() for _ in range(8)]

    def work(thread, count):
        with cuda.stream(streams[thread]):
            for turn in range(count):
                op, operands, expected = calls[(turn + 19 * thread) % len(calls)]
                result = op(*operands, **({"errors": "nan"} if op.takes_errors and turn % 11 else {}))
                if turn % 37 == 0:
                    assert_same_bits(backend.fetch(result), expected)

    def memory_after(count):
        list(pool.map(work, range(8), [count] * 8))
        cuda.synchronize()
        return cuda.memory_allocated(), resident_bytes()

    with ThreadPoolExecutor(8) as pool:
        device_before, host_before = memory_after(1_000)
        device_after, host_after = memory_after(12_500)
    assert device_after <= device_before
    assert host_after - host_before < 8 << 20  # a leak of 84 bytes a call would exceed this


@on("cupy")
def test_cupy_allocates_the_results(backend):
    (a,) = backend.arrays(OPERATIONS["inv"].sample())
    pool = backend.cupy.cuda.MemoryPool()
    with backend.cupy.cuda.using_allocator(pool.malloc):
        result = mm.inv(a)
    assert pool.used_bytes() >= result.nbytes
