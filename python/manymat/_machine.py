"""What manymat finds on this machine."""

import operator
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from . import _core

__version__ = "0.1.0"


class Device(NamedTuple):
    name: str
    arch: int
    multiprocessors: int
    bytes_per_ns: float
    cycles_per_ns: float
    float64_slowdown: int


def devices() -> list[Device]:
    """The GPUs. Without a driver there are none, and `info()` says why."""
    try:
        count = _core.device_count()
    except RuntimeError:
        return []
    return [Device(*_core.device(number)) for number in range(count)]


def instruction_sets() -> list[str]:
    """Those that this CPU has kernels for, the widest last."""
    return _core.instruction_sets()


def set_num_threads(n: int) -> None:
    """Sets the number of threads for calls on the CPU."""
    if isinstance(n, bool) or not hasattr(n, "__index__"):
        raise TypeError(f"set_num_threads: n is {n!r}, but needs an integer")
    _core.set_num_threads(max(-(2**31), min(operator.index(n), 2**31 - 1)))


def get_num_threads() -> int:
    """By default OMP_NUM_THREADS, or else the cores that this process may use."""
    return _core.get_num_threads()


def get_cmake_dir() -> str:
    """The value for `manymat_DIR`, with which `find_package(manymat)` finds this package's C++ library."""
    return str(Path(_core.__file__).parent / "lib" / "cmake" / "manymat")


def get_include() -> str:
    """The folder to put on a compiler's include path, for `<manymat/device.cuh>` and the C++ headers."""
    return str(Path(_core.__file__).parent / "include")


def info() -> str:
    """The processors, libraries, tables and cache that calls will use, and what is missing."""
    lines = {
        "manymat": __version__,
        "CPU": _found(lambda: f"{_core.instruction_set()}, {get_num_threads()} threads; LAPACK from SciPy"),
        "CUDA driver": _found(lambda: _version(_core.driver_version())),
        "NVRTC": _found(lambda: _version(_core.nvrtc_version())),
        "cuBLAS": _found(lambda: _version(_core.cublas_version())),
        "cuSOLVER": _found(lambda: _version(_core.cusolver_version())),
    }
    for number, device in enumerate(devices()):
        user, shipped = _core.table_sizes(device.arch)
        lines[f"GPU {number}"] = f"{device.name}, sm_{device.arch}, {device.multiprocessors} multiprocessors"
        table = _core.user_table_path(device.arch)
        lines[f"  tuning {number}"] = f"{user} rows in {table}, {shipped} shipped; the cost rule for the rest"
    if not devices():
        lines["GPU"] = "none, so only arrays on the CPU can be used"
    lines["kernel cache"] = _found(_core.cache_directory)
    lines["CMake package"] = get_cmake_dir()
    return "\n".join(f"{name:14}{value}" for name, value in lines.items())


def _found(probe: Callable[[], str]) -> str:
    try:
        return probe()
    except (RuntimeError, ValueError) as error:
        return f"unavailable: {error}"


def _version(number: int) -> str:
    return f"{number // 1000}.{number % 1000 // 10}"
