"""Compiles one kernel by panels for each program with the real NVRTC, where `warm` would compile several."""

import manymat
from manymat._tools.batches import placeholders
from manymat._tools.compiler import Compiler
from manymat.trials import all_trials

steps = []
for trial in all_trials().values():
    operands = placeholders(trial.operands, trial.shape(400), "complex64", 20, 90)
    steps += manymat.explain(trial.function, *operands, **trial.call_options).steps[:1]
sources = {step.source for step in steps if step.choice.method == "blocked"}
assert sources
with Compiler(90, None) as compiler:
    for compiled in [compiler.submit(source) for source in sources]:
        compiled.result()
print(f"{len(sources)} kernels by panels compile")
