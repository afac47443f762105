"""Compiles a sample of kernels with the real NVRTC, since the emulator's compiler accepts more."""

import os
import tempfile

import manymat
from manymat._tools.batches import placeholders
from manymat._tools.compiler import Compiler
from manymat.trials import all_trials

# Teams in registers and panels, with tensor cores or without.
ON_EVERY_ARCHITECTURE = [
    ("cholesky", "complex128", 12),
    ("lu_factor", "float32", 24),
    ("matrix_exp", "float64", 32),
    ("cholesky", "complex128", 300),
    ("cholesky", "float32", 300),
]


def first_steps(cases, arch, batch):
    for name, dtype, n in cases:
        trial = all_trials()[name]
        operands = placeholders(trial.operands, trial.shape(n), dtype, batch, arch)
        yield from manymat.explain(trial.function, *operands, **trial.call_options).steps[:1]


def compile_all(steps, arch, what):
    sources = {step.source for step in steps}
    assert sources
    with Compiler(arch, None) as compiler:
        for compiled in [compiler.submit(source) for source in sources]:
            compiled.result()
    print(f"sm_{arch}: {len(sources)} {what} compile")


with tempfile.TemporaryDirectory() as cache:
    os.environ["MANYMAT_CACHE_DIR"] = cache
    # Every program. A double type, because a single one also brings its precision="double" kernels.
    manymat.warm(list(all_trials()), ["float64"], [3], rhs=1, arch="sm_90")
    large = first_steps([(name, "complex64", 400) for name in all_trials()], 90, batch=20)
    compile_all([step for step in large if step.choice.method == "blocked"], 90, "kernels by panels")
    for arch in (75, 80, 89, 90, 100, 120):
        compile_all(first_steps(ON_EVERY_ARCHITECTURE, arch, batch=10_000), arch, "sample kernels")
