"""The demo, the examples and the manual's code work as printed."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

import manymat as mm

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, language)], ids=lambda p: p.name)


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_demo_prints_a_small_residual():
    output = run(sys.executable, ROOT / "examples" / "demo.py")
    assert float(re.search(r"manymat .* residual (\S+)", output)[1]) < 30


# Each example's count, and a line that shows that it did its job, with the bounds of that line's number.
EXAMPLES = {
    "guided_filter": (20_000, r"Filtering leaves (\S+)%", 5, 60),
    "point_normals": (20_000, r"error of a normal is (\S+)°", 0, 2),
    "kalman_bank": (500, r"and (\S+) as filtered", 0.6, 0.8),
    "mimo_detection": (500, r"(\S+)% of the symbols", 0, 10),
    "polynomial_roots": (500, r"residual is (\S+)\.\n", 0, 1e-12),
    "vecchia_likelihood": (500, r"noise is 0.2, and was fitted as (\S+)\.\n", 0.17, 0.23),
}


@pytest.mark.parametrize(
    "name, arrays",
    [
        (name, arrays)
        for name in EXAMPLES
        for arrays in ("numpy", "torch")
        if (name, arrays) != ("vecchia_likelihood", "numpy")
    ],
)
def test_example_agrees_with_the_usual_library(name, arrays, tmp_path):
    for module in arrays, "matplotlib":
        if not importlib.util.find_spec(module):
            pytest.skip(f"{module} is not installed")
    count, pattern, low, high = EXAMPLES[name]
    script = ROOT / "examples" / f"{name}.py"
    output = run(sys.executable, script, f"--arrays={arrays}", f"--count={count}", cwd=tmp_path)
    assert len(re.findall(r"^  (manymat|NumPy|PyTorch) +\S+ ms$", output, re.MULTILINE)) == 2
    assert low <= float(re.search(pattern, output)[1]) <= high
    pictures = [path.name for path in tmp_path.iterdir()]
    assert pictures == ([] if name == "kalman_bank" else [f"{name}.png"])


@pytest.mark.parametrize("wrong", ["1.01", "float('nan')"])
def test_an_example_fails_if_the_results_differ(wrong):
    script = f"""
from comparison import Comparison, mm, np
run = Comparison("", cpu_count=1, gpu_count=1)
run.race("", lambda linalg: (np.ones(1), np.array([{wrong} if linalg is mm else 1])), tolerance=1e-3)
"""
    with pytest.raises(AssertionError, match="more than the 1e-03"):
        run(sys.executable, "-c", script, "--arrays=numpy", cwd=ROOT / "examples")


@pages_with("pycon")
def test_python_sessions(page, tmp_path):
    """The sessions of a page share their names. They need no GPU."""
    sessions = tmp_path / "sessions.txt"
    sessions.write_text("\n".join(blocks(page, "pycon")))
    for framework in re.findall(r">>> import (torch|jax|dask|xarray)", sessions.read_text()):
        if not importlib.util.find_spec(framework):
            pytest.skip(f"{framework} is not installed")
    assert run(sys.executable, "-m", "doctest", "-o", "ELLIPSIS", sessions) == ""


@pages_with("cpp")
def test_cpp_examples_compile(page, tmp_path):
    source = tmp_path / "examples.cpp"
    source.write_text("\n".join(blocks(page, "cpp")))
    assert (
        run("c++", "-std=c++20", "-fsyntax-only", "-Wall", "-Werror", f"-I{mm.get_include()}", source) == ""
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https:)([^)#\s]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
