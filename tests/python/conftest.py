"""The `backend` fixture, and the markers that follow from it."""

import os

import pytest

from support import backends

pytest.register_assert_rewrite(
    "support.arrays", "support.checks", "support.operations", "support.processes", "support.ragged"
)


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs an NVIDIA GPU")
    config.addinivalue_line("markers", "emulator: runs the GPU kernels on the host emulator")
    if backends.emulator_is_active():  # the real libraries cannot work on emulated memory
        os.environ["MANYMAT_LIBCUBLAS"] = os.environ["MANYMAT_LIBCUSOLVER"] = os.environ["MANYMAT_LIBCUDA"]


def pytest_generate_tests(metafunc):
    """A test that does not choose its back ends runs once for each place where kernels can run."""
    chosen = any("backend" in mark.args[0] for mark in metafunc.definition.iter_markers("parametrize"))
    if "backend" in metafunc.fixturenames and not chosen:
        metafunc.parametrize("backend", backends.KERNELS, indirect=True)


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items):
    for item in items:
        name = item.callspec.params.get("backend") if hasattr(item, "callspec") else None
        if name == "emulator":
            item.add_marker(pytest.mark.emulator)
        elif name in backends.GPUS:
            item.add_marker(pytest.mark.gpu)


@pytest.fixture
def backend(request):
    return backends.load(request.param)
