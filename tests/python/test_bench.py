"""`manymat bench`, and the trials, tiling and workers that it stands on."""

import os
import re
import time

import numpy as np
import pytest

from manymat._tools.batches import LAYOUTS, as_tuple, checked_entries, tile
from manymat._tools.worker import Worker, WorkerError
from manymat.bench.peers import ARRAYS, open_peer
from manymat.bench.records import read_records
from manymat.cli import main
from manymat.trials import Shape, all_trials
from support import backends, commands

ON_CPU = ["bench", "--device", "cpu", "--threads", "1", "--dtypes", "float32", "--batch", "70"]


def run_at_every_start(folder, code):
    """Gives a PYTHONPATH that makes the workers run this code too."""
    (folder / "sitecustomize.py").write_text(code)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


@pytest.mark.parametrize("trial", all_trials().values(), ids=all_trials())
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_trial_passes_right_results_and_no_others(trial, dtype):
    shape = trial.shape(5, rows=7, rhs=2)
    operands = trial.samples(shape, dtype)
    results = as_tuple(trial.function(*operands, **trial.call_options))
    declared = [(slot.extents(shape), slot.dtype(dtype)) for slot in trial.results]
    assert [(result.shape[1:], result.dtype) for result in results] == declared
    assert trial.worst_ratio(dtype, operands, results) < trial.threshold

    for spoilt in range(len(results)):
        wrong = [result.copy() for result in results]
        wrong[spoilt][-1] += 1
        assert not trial.worst_ratio(dtype, operands, wrong) < trial.threshold


@pytest.mark.parametrize("layout", ["plain", "transposed", "sliced", "batch-fastest"])
@pytest.mark.parametrize("extents", [(3,), (3, 2)])
def test_tiling_repeats_the_samples_in_each_layout(layout, extents):
    samples = np.random.default_rng(0).random((5, *extents))
    tiled = tile(open_peer("numpy", "cpu"), samples, 203, layout)
    np.testing.assert_array_equal(tiled, samples[np.arange(203) % 5])
    assert tiled.flags.c_contiguous == (layout == "plain" or (layout, extents) == ("transposed", (3,)))


@pytest.mark.parametrize("batch", [1, 2, 16, 17, 31, 65536])
def test_the_last_matrix_is_checked(batch):
    entries = checked_entries(batch, Shape(3, 3, 0))
    assert entries[0] >= 0
    assert entries[-1] == batch - 1


def test_a_worker_outlives_errors_crashes_and_hangs():
    worker = Worker()
    try:
        with pytest.raises(WorkerError, match="ValueError"):
            worker.call(int, "x")
        with pytest.raises(WorkerError, match="exit status 7"):
            worker.call(os._exit, 7)
        with pytest.raises(WorkerError, match="no answer"):
            worker.call(time.sleep, 600, timeout=0.1)
        assert worker.call(abs, -2) == 2
    finally:
        worker.close()


def test_every_operation_is_measured_and_reported(tmp_path, capsys):
    path = tmp_path / "results.csv"
    assert main([*ON_CPU, "--sizes", "3", "--peers", "numpy", "--csv", str(path)]) == 0
    ours = [row for row in commands.read_csv(path) if row["peer"] == "manymat"]
    assert [row["op"] for row in ours] == list(all_trials())
    assert all(float(row["ns_per_matrix"]) > 0 and float(row["floor_ns"]) > 0 for row in ours)
    assert "times the best peer's speed" in capsys.readouterr().out


@pytest.mark.parametrize("layout", ["upper", "broadcast"])
def test_a_layout_that_restates_the_problem_gets_right_answers(tmp_path, layout):
    path = tmp_path / "results.csv"
    options = "--sizes", 4, "--dtypes", "c64", "--layout", layout, "--peers", "numpy", "--csv", path
    commands.run(*ON_CPU, *options)
    rows = commands.read_csv(path)
    assert {row["status"] for row in rows} == {"ok"}
    assert {"cholesky_solve", "solve_triangular"} <= {row["op"] for row in rows}
    assert "inv" not in {row["op"] for row in rows}


def test_a_layout_that_nothing_has_is_refused(capsys):
    for sweep in ([], ["--sweep", "2"]):
        assert main([*ON_CPU, "--ops", "inv", "--layout", "upper", *sweep]) == 2
        assert "has such a layout" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("backend", "arrays"),
    [("numpy", "torch,torch-compiled,jax,dask"), ("cupy", "torch,torch-compiled,jax,cupy")],
    indirect=["backend"],
)
def test_each_kind_of_array_can_be_timed(backend, arrays, tmp_path):
    for name in arrays.split(","):
        if not ARRAYS[name].is_installed():
            pytest.skip(f"{name} is not installed")
    path, device = tmp_path / "results.csv", "cpu" if backend.name == "numpy" else "gpu"
    options = "--ops", "eigh", "--sizes", 3, "--arrays", arrays, "--errors", "raise", "--peers", "none"
    commands.run(*ON_CPU, "--device", device, *options, "--csv", path)
    found = [(row["arrays"], row["errors"], row["status"]) for row in commands.read_csv(path)]
    assert found == [(name, "raise", "ok") for name in arrays.split(",")]


def test_a_sweep_repeats_with_its_seed_and_lists_the_worst_first(tmp_path):
    def sweep(seed):
        path = tmp_path / "results.csv"
        options = "--sizes", "1-9", "--rhs", "1-9", "--arrays", "numpy", "--peers", "numpy", "--csv", path
        output = commands.run(*ON_CPU, "--sweep", 8, "--seed", seed, *options)
        return [record.case for record in read_records([path]) if record.peer == "manymat"], output

    cases, output = sweep(1)
    assert len(cases) == 8
    assert cases == sweep(1)[0] != sweep(2)[0]
    speedups = [float(text.replace(",", "")) for text in re.findall(r"numpy +\S+ +(\S+)x", output)]
    assert len(speedups) > 4
    assert speedups == sorted(speedups)


@pytest.mark.parametrize(
    ("inverse", "note"),
    [("a", "wrong result"), ("1 / 0", "ZeroDivisionError"), ("os._exit(3)", "crashed")],
)
def test_a_failing_peer_is_shown_as_failed_and_loses_only_that_case(tmp_path, inverse, note):
    fake = f"import os, numpy\nnumpy.linalg.inv = lambda a: {inverse}\n"
    path, search_path = tmp_path / "results.csv", run_at_every_start(tmp_path, fake)
    options = "--ops", "inv,cholesky", "--sizes", 3, "--peers", "numpy", "--csv", path
    assert "failed: numpy, inv float32" in commands.run(*ON_CPU, *options, PYTHONPATH=search_path)
    rows = commands.read_csv(path)
    assert [row["status"] for row in rows] == ["ok", "failed", "ok", "ok"]
    assert note in rows[1]["note"]
    assert not rows[1]["ns_per_matrix"]


def test_a_peer_that_is_not_installed_fails_once_and_alone(tmp_path):
    path = tmp_path / "results.csv"
    search_path = run_at_every_start(tmp_path, "import sys\nsys.modules['torch'] = None\n")
    options = "--ops", "inv,cholesky", "--sizes", "3,4", "--peers", "torch,numpy", "--csv", path
    output = commands.run(*ON_CPU, *options, PYTHONPATH=search_path)
    assert output.count("failed") == 1
    assert "failed: torch, which cannot run here: ModuleNotFoundError" in output
    outcomes = {(row["peer"], row["status"]) for row in commands.read_csv(path)}
    assert outcomes == {("manymat", "ok"), ("numpy", "ok"), ("torch", "failed")}


def test_files_are_combined_and_plotted(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    ours, theirs, plot = (tmp_path / name for name in ("ours.csv", "theirs.csv", "plot.png"))
    header = "op,dtype,n,peer,ns_per_matrix\n"
    ours.write_text(header + "inv,float32,3,manymat,1\ninv,float32,8,manymat,2\n")
    theirs.write_text(header + "inv,f32,3,torch,2\ninv,f32,3,other,5\ninv,f32,8,torch,16\ninv,f32,8,other,\n")
    assert main(["bench", "--from-csv", str(ours), str(theirs), "--plot", str(plot)]) == 0
    assert "4.00 times the best peer's speed" in capsys.readouterr().out
    assert plot.read_bytes().startswith(b"\x89PNG")


@backends.on(*backends.DEVICE_ARRAYS)
def test_the_gpu_needs_no_framework(backend, tmp_path):
    path = tmp_path / "results.csv"
    options = "--ops", "cholesky_solve", "--dtypes", "f32", "--sizes", 3, "--layout", ",".join(LAYOUTS)
    commands.run("bench", "--device", "gpu", "--peers", "none", "--batch", 40, "--csv", path, *options)
    assert [row["status"] for row in commands.read_csv(path)] == ["ok"] * len(LAYOUTS)


@backends.on("cupy")
def test_the_vendor_routines_are_called_rightly(backend, tmp_path):
    path = tmp_path / "results.csv"
    options = "--ops", "solve_pos,inv,eigh,gemm", "--dtypes", "complex64", "--sizes", 3, "--rhs", 2
    commands.run("bench", "--peers", "vendor,vendor-alt", "--batch", 100, "--csv", path, *options)
    assert {row["status"] for row in commands.read_csv(path)} == {"ok"}


@pytest.mark.parametrize("command", ["bench", "tune", "warm"])
@pytest.mark.parametrize(
    ("option", "value", "valid"),
    [
        ("--ops", "cholesky,invert", "cholesky_solve"),
        ("--dtypes", "int8", "complex128"),
        ("--sizes", "0", "from 1 to"),
        ("--sizes", "8-2", "from 1 to"),
        ("--sizes", "large", "from 1 to"),
    ],
)
def test_an_unknown_value_gets_the_valid_ones(command, option, value, valid, capsys):
    assert main([command, option, value]) == 2
    message = capsys.readouterr().err
    assert repr(value.split(",")[-1]) in message
    assert valid in message
