"""`manymat bench --frameworks`."""

import pytest

import manymat as mm
from manymat.cli import main
from support import commands

pytest.importorskip("torch")
ARGUMENTS = ["bench", "--frameworks", "--device", "cpu", "--threads", "1", "--batch", "70"]


def test_every_subject_is_timed_and_agrees_with_pytorch(tmp_path):
    output = commands.run(
        *ARGUMENTS, "--sizes", "4", "--dtypes", "f32,complex128", "--csv", tmp_path / "out.csv"
    )
    rows = commands.read_csv(tmp_path / "out.csv")
    assert [sum(row["measure"] == kind for row in rows) for kind in ("host", "numpy", "gradient")] == [
        7,
        6,
        14,
    ]
    assert all(float(row["manymat_ns"]) > 0 and float(row["peer_ns"]) > 0 for row in rows)
    assert "geometric mean of 14 cases" in output


def test_a_wrong_gradient_gets_no_time():
    spoil = "import manymat as mm; inv = mm.inv; mm.inv = lambda a, **options: inv(2 * a, **options)"
    process = commands.start(*ARGUMENTS, "--ops", "inv", "--sizes", "3", setup=spoil)
    output, _ = process.communicate()
    assert (process.returncode, output.count("failed")) == (1, 2)


def test_the_kernels_of_both_passes_are_known_without_a_gpu():
    from manymat.bench.frameworks import gradients, subjects
    from manymat.device_array import DeviceArray

    sources = gradients.kernel_sources(subjects.SUBJECTS["inv"], 10**6, 8, "float32", 90)
    a = DeviceArray.placeholder((10**6, 8, 8), "float32", 90)
    calls = (mm.explain(mm.inv, a), mm.explain(mm.matmul, a, a))
    assert set(sources) == {call.steps[0].source for call in calls}


@pytest.mark.parametrize("extra", [["--rhs", "2"], ["--ops", "qr"], ["--dtypes", "float16"]], ids=str)
def test_options_that_do_not_apply_are_refused(extra, capsys):
    assert main([*ARGUMENTS, *extra]) == 2
    assert extra[1] in (error := capsys.readouterr().err) or extra[0] in error
