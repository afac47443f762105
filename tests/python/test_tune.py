"""`manymat tune`, on a few tiny cells."""

import signal
import time

import pytest

from manymat import tuning
from manymat.trials import Shape
from manymat.tune.cells import Problem, find_cell
from support import backends, commands, processes

pytestmark = backends.on(*backends.DEVICE_ARRAYS)

TUNE = ["tune", "--ops", "cholesky", "--dtypes", "float32", "--batch", 8, "--candidates", 2, "--jobs", 2]
ONE_CELL = [*TUNE, "--sizes", 4, "--regimes", "few"]

# Loaded by every process of the run: one candidate returns without writing its results.
SKIP_SECOND_CANDIDATE = """
import manymat
from manymat.device_array import DeviceArray

real = manymat.cholesky

def cholesky(a, **options):
    (step,) = explain(cholesky, a, **options).steps
    return DeviceArray.empty(a.shape, a.dtype) if step.choice == step.candidates[1] else real(a, **options)

def explain(function, *operands, real_explain=manymat.explain, **options):
    return real_explain(real, *operands, **options)

manymat.cholesky, manymat.explain = cholesky, explain
"""


@pytest.fixture
def table(backend, tmp_path):
    return tmp_path / "table.csv"


def test_the_fastest_candidate_is_written_and_a_second_run_resumes(table, tmp_path):
    log = tmp_path / "log.csv"
    options = "--sizes", 4, "--output", table, "--log", log
    assert "geometric mean" in commands.run(*TUNE, *options, "--regimes", "few")
    timed = commands.read_csv(log)
    assert [(row["rank"], row["verdict"]) for row in timed] == [("0", "ok"), ("1", "ok")]
    (row,) = tuning.read_table(table)
    assert row.ns == pytest.approx(min(float(row["ns"]) for row in timed), rel=0.01)

    assert "1 cells to tune, 1 already" in commands.run(*TUNE, *options, "--regimes", "few,mixed")
    assert {row.regime for row in tuning.read_table(table)} == {"few", "mixed"}
    assert "1 cells to tune" in commands.run(*TUNE, *options, "--regimes", "few", "--retune")
    assert len(tuning.read_table(table)) == 2


def test_small_batches_of_large_matrices_meet_the_vendor(table, tmp_path):
    log = tmp_path / "log.csv"
    commands.run(*TUNE, "--sizes", 256, "--regimes", "one,several", "--output", table, "--log", log)
    timed = [row for row in commands.read_csv(log) if row["route"] == "vendor"]
    assert [(row["regime"], row["verdict"]) for row in timed] == [("one", "ok"), ("several", "ok")]
    assert [row.regime for row in tuning.read_table(table)] == ["one", "several"]


@pytest.mark.parametrize("regime, count", [("full", 6), ("few", 3), ("mixed", 3)])
def test_full_batches_get_the_most_candidates(backend, regime, count):
    problem = Problem("cholesky", "float32", Shape(16, 16, 0), 1 << 20)
    assert len(find_cell(problem, regime, 6).choices) == count


def test_calls_use_the_users_table(backend, tmp_path):
    commands.run(*ONE_CELL, MANYMAT_TUNING_DIR=tmp_path)
    script = """
        import manymat as mm, numpy as np
        from manymat.device_array import DeviceArray
        print(mm.explain(mm.cholesky, DeviceArray.empty((8, 4, 4), np.dtype("float32"))).steps[0].origin)
    """
    assert processes.run(script, MANYMAT_TUNING_DIR=tmp_path) == "user table"


def test_a_candidate_cannot_pass_on_leftover_results(table, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SKIP_SECOND_CANDIDATE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    log = tmp_path / "log.csv"
    assert "1 candidates failed" in commands.run(*ONE_CELL, "--output", table, "--log", log)
    first, second = commands.read_csv(log)
    assert (first["verdict"], second["verdict"]) == ("ok", "wrong")
    assert tuning.read_table(table)[0].ns == pytest.approx(float(first["ns"]), rel=0.01)


def test_a_damaged_table_is_named_and_left_alone(table):
    table.write_text("not a table\n")
    assert str(table) in commands.run(*ONE_CELL, "--output", table, succeeds=False)
    assert table.read_text() == "not a table\n"


def test_concurrent_runs_keep_each_others_rows(table):
    runs = [
        commands.start(*TUNE, "--sizes", 4, "--regimes", each, "--output", table) for each in ("few", "mixed")
    ]
    for run in runs:
        processes.finish(run)
    assert len(tuning.read_table(table)) == 2


def test_the_time_limit_ends_the_run(table):
    assert "time limit" in commands.run(*TUNE, "--output", table, "--seconds", 0.01)
    assert tuning.read_table(table) == []


def test_an_interrupt_keeps_what_was_done(table):
    setup = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # a parent may ignore it
    )
    run = commands.start(*TUNE, "--sizes", "4-16", "--output", table, setup=setup)
    while run.poll() is None and not (table.exists() and tuning.read_table(table)):
        time.sleep(0.02)
    run.send_signal(signal.SIGINT)
    output, errors = run.communicate()
    assert run.returncode == 130, errors
    assert "Interrupted" in output
    assert tuning.read_table(table)
