"""NumPy's tests of numpy.linalg, and the sample inputs of PyTorch's OpInfos."""

import importlib.util
import os
import re
from pathlib import Path

import pytest
from outside.numpy_linalg import FUNCTIONS

from support import processes


def run_pytest(*arguments):
    """In a process of its own, since both change global state."""
    arguments = ["-q", "-c", os.devnull, "-p", "no:cacheprovider", "--noconftest", *map(str, arguments)]
    script = f"import pytest\nraise SystemExit(pytest.main({arguments!r}))"
    process = processes.start(script, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1)
    report = processes.finish(process, may_be_long="MANYMAT_TEST_BACKEND" in os.environ)  # a GPU must compile
    return report, int(re.search(r"(\d+) passed", report)[1])


def test_numpy_s_own_tests():
    """The plug-in lets a test pass only if it called manymat."""
    report, passed = run_pytest("-p", "outside.numpy_plugin", "--pyargs", "numpy.linalg.tests")
    assert re.search("manymat was called for: (.*)", report)[1].split() == sorted(FUNCTIONS)
    assert passed >= 200


def test_pytorch_s_sample_inputs():
    if not importlib.util.find_spec("torch"):
        pytest.skip("torch is not installed")
    _, passed = run_pytest(Path(__file__).parent / "outside" / "torch_samples.py")
    assert passed >= 100
