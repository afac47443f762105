"""Dask arrays in and out, on threads and on a cluster of local processes; and xarray."""

import os
import signal

import numpy as np
import pytest
from support.arrays import as_tuple, assert_same_bits
from support.backends import on
from support.derivatives import CASES, Draw, N, each_case
from support.operations import BATCH, OPERATIONS, each_operation

import manymat as mm

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")


def computed(result):
    assert all(isinstance(x, da.Array) for x in as_tuple(result))
    found = dask.compute(*as_tuple(result))
    assert [(x.shape, x.dtype) for x in found] == [(x.shape, x.dtype) for x in as_tuple(result)]
    return found


@on("numpy", "cupy")
@each_operation()
def test_operands_whose_chunks_differ(backend, op):
    operands = op.sample()
    lazy = [da.from_array(x, {0: 4 + i}, asarray=False) for i, x in enumerate(backend.arrays(operands))]
    result = op(*lazy)
    assert all(type(x._meta) is type(lazy[0]._meta) and x.numblocks[0] > 1 for x in as_tuple(result))
    assert_same_bits(backend.fetch(computed(result)), backend.run(op, *operands))


@each_case()
@pytest.mark.filterwarnings("error")
def test_every_shape_with_matrices_that_span_chunks(case):
    operands = case.sample("complex64", (3,))
    found = computed(case.call(*(da.from_array(x, 2) for x in operands)))
    for x, y in zip(found, as_tuple(case.call(*operands)), strict=True):
        np.testing.assert_allclose(x, y, rtol=1e-6, strict=True)


def test_nothing_runs_until_asked_and_then_each_chunk_once():
    made = []

    def make(chunk):
        made.append(chunk.shape)
        return chunk

    a = da.from_array(Draw("float64", (6,)).dominant(), (2, N, N))
    (w, v), status = mm.eigh(a.map_blocks(make, meta=a._meta), errors="status")
    assert "eigh" in mm.explain(mm.eigh, a).kernel
    assert made == []
    dask.compute(w, v, status)
    assert made == [(2, N, N)] * 3


def test_failures_are_reported_when_computed():
    (host,) = OPERATIONS["inv"].sample()
    host[7] = 0
    a = da.from_array(host, {0: 5})
    lazy = mm.inv(a)
    with pytest.raises(mm.LinAlgError, match="singular") as caught:
        lazy.compute()
    assert "within one chunk" in caught.value.__notes__[0]
    assert_same_bits(computed(mm.inv(a, errors="status")), mm.inv(host, errors="status"))


def test_sizes_lists_integers_and_precision():
    a, sizes = np.arange(BATCH)[:, None, None] * np.eye(N, dtype=int) + 1, np.arange(BATCH) % (N + 1)
    options = {"errors": "nan", "precision": "double"}
    found = mm.solve(da.from_array(a, {0: 4}), [1, 2, 3], sizes=da.from_array(sizes, 7), **options)
    assert_same_bits(computed(found), mm.solve(a, [1, 2, 3], sizes=sizes, **options))


@pytest.mark.parametrize("shape", [(N, N), (0, N, N), (4, 0, 0), (4, 0, N)], ids=str)
def test_one_matrix_and_empty_arrays(shape):
    a = np.ones(shape)
    assert_same_bits(computed(mm.svd(da.from_array(a, 2))), mm.svd(a))


def test_calls_share_their_tasks_only_if_they_are_the_same():
    a = da.eye(N)
    calls = (
        mm.cholesky(a),
        mm.cholesky(a),
        mm.cholesky(a, upper=True),
        mm.cholesky(a, errors="nan"),
        mm.inv(a),
    )
    assert len({x.name for x in calls}) == 4


def test_a_batch_of_unknown_length():
    a = Draw("float64", (9,)).spread()
    lazy = da.from_array(a, {0: 4})
    np.testing.assert_array_equal(mm.det(lazy[lazy[:, 0, 0] > 0]).compute(), mm.det(a[a[:, 0, 0] > 0]))


def test_misuse_is_refused_at_once():
    a = da.ones((4, N, N), chunks=2)
    with pytest.raises(ValueError, match=r"solve: b has shape \(2,\)"):
        mm.solve(a, da.ones(2))
    with pytest.raises(TypeError, match="solve: b is a NumPy array, but a is a Dask array"):
        mm.solve(a, np.ones(N))
    with pytest.raises(TypeError, match="inv: out is a Dask array"):
        mm.inv(a, out=a)
    with pytest.raises(TypeError, match=r"inv: a has chunks of .*Masked"):
        mm.inv(da.ma.masked_less(a, 0))
    with pytest.raises(ValueError, match="known size"):
        mm.inv(a[:, a[0, :, 0] > 0])


@pytest.mark.parametrize("mode", ["forbidden", "allowed", "parallelized"])
def test_xarray_with_the_batch_axis_last(mode):
    xarray = pytest.importorskip("xarray")
    a, b = CASES["solve"].sample("float64", (6,))
    labelled = [
        xarray.DataArray(np.moveaxis(x, 0, -1).copy(), dims=("row", last, "site"))
        for x, last in ((a, "column"), (b, "side"))
    ]
    found = xarray.apply_ufunc(
        mm.solve,
        *(x if mode == "forbidden" else x.chunk(site=4) for x in labelled),
        input_core_dims=[["row", "column"], ["row", "side"]],
        output_core_dims=[["column", "side"]],
        dask=mode,
        output_dtypes=[float],
    )
    assert (found.chunks is None) == (mode == "forbidden")
    assert_same_bits(found.values, mm.solve(a, b))


WORKER_BYTES = 400 << 20


@pytest.fixture
def client():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": WORKER_BYTES, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(dashboard_address=None, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client


def test_a_batch_larger_than_all_workers_survives_the_loss_of_one(client, tmp_path):
    n, chunk, chunks = 8, 1 << 14, 128
    a = da.random.default_rng(0).random((chunks * chunk, n, n), chunks=(chunk, n, n)) + n * np.eye(n)
    assert a.nbytes > 2 * WORKER_BYTES
    victim = tmp_path / "victim"

    def die_half_way(block, block_id):
        if block_id[0] == chunks // 2 and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)  # this worker itself
        return block

    workers = set(client.run(os.getpid).values())
    a = a.map_blocks(die_half_way, meta=a._meta)
    x, status = mm.solve(a, a.sum(-1, keepdims=True), errors="status")
    error, solved = dask.compute(abs(x - 1).max(), (status == 0).sum())
    assert int(victim.read_text()) in workers
    assert solved == chunks * chunk
    assert error < 30 * n * np.finfo(float).eps

    with pytest.raises(mm.LinAlgError) as caught:
        mm.inv(da.zeros((4, n, n), chunks=(2, n, n))).compute()
    assert caught.value.status.tolist() == [1, 1]
