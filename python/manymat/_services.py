"""What the C++ library asks of Python."""

import warnings
from typing import Any


def locate_library(name: str) -> str:
    """The path of a CUDA library, or "" to leave the search to the system."""
    if name not in ("nvrtc", "cublas", "cusolver"):
        return ""
    from cuda import pathfinder

    try:
        return pathfinder.load_nvidia_dynamic_lib(name).abs_path or ""
    except RuntimeError:
        return ""


def lapack_routine(name: str) -> Any:
    """The capsule of a LAPACK or BLAS routine, or None."""
    from scipy.linalg import cython_blas, cython_lapack

    return cython_lapack.__pyx_capi__.get(name) or cython_blas.__pyx_capi__.get(name)


def warn(message: str) -> None:
    warnings.warn(f"manymat: {message}", RuntimeWarning, stacklevel=3)
