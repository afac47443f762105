"""Batched dense linear algebra on the GPU and the CPU."""

from . import tuning
from ._errors import LinAlgError
from ._explain import Explanation, explain
from ._functions.cholesky import cholesky, cholesky_inverse, cholesky_solve, cholesky_update
from ._functions.eigen import EighResult, EigResult, eig, eigh, eigvals, eigvalsh
from ._functions.least_squares import LstsqResult, lstsq, matrix_rank, pinv
from ._functions.lu import LUResult, SlogdetResult, det, lu_factor, lu_solve, slogdet
from ._functions.matrix_functions import PolarResult, expmh, logmh, matrix_exp, polar, powmh, sqrtmh
from ._functions.products import gemm, matmul
from ._functions.qr import QRResult, qr
from ._functions.solve import inv, solve, solve_triangular
from ._functions.svd import SVDResult, cond, svd, svdvals
from ._machine import (
    __version__,
    devices,
    get_cmake_dir,
    get_include,
    get_num_threads,
    info,
    instruction_sets,
    set_num_threads,
)
from ._warm import warm

__all__ = [
    "EigResult",
    "EighResult",
    "Explanation",
    "LUResult",
    "LinAlgError",
    "LstsqResult",
    "PolarResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "__version__",
    "cholesky",
    "cholesky_inverse",
    "cholesky_solve",
    "cholesky_update",
    "cond",
    "det",
    "devices",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "explain",
    "expmh",
    "gemm",
    "get_cmake_dir",
    "get_include",
    "get_num_threads",
    "info",
    "instruction_sets",
    "inv",
    "logmh",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_exp",
    "matrix_rank",
    "pinv",
    "polar",
    "powmh",
    "qr",
    "set_num_threads",
    "slogdet",
    "solve",
    "solve_triangular",
    "sqrtmh",
    "svd",
    "svdvals",
    "tuning",
    "warm",
]
