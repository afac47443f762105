"""Runs a call by panels, whatever the dispatch would choose."""

import manymat as mm

from .backends import on

BY_PANELS = mm.tuning.Choice("memory", 32, 4, 1, "blocked", 16, 64)
on_gpus = on("emulator", "torch-cuda")


def run(backend, function, *operands, **options):
    with mm.tuning.forced(BY_PANELS):
        return backend.run(function, *operands, **options)
