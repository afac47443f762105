"""One row for each operation. It is all that PyTorch, JAX and Dask need to know of it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from .._core import COMPLETE, RIGHT
from .namespace import Request
from .rules import (
    determinants,
    eigen,
    exponential,
    factors,
    hermitian,
    least_squares,
    polar,
    products,
    singular,
    solves,
    spectral,
)
from .rules.point import Rule

Shape: TypeAlias = tuple[Any, ...]  # of integers, or a framework's symbols for them


class Row(NamedTuple):
    """A signature has a letter for each core dimension of the operands and the results.

    r is min(m, n). `sizes=` cuts n short, and a 1-D operand lacks k, or else m. Last operands may be absent.
    """

    signature: str
    rule: Rule | None
    with_flag: tuple[int, str] = (0, "")  # the signature that applies instead
    has_status: bool = True
    raises: bool = True

    @property
    def errors(self) -> str:
        """The mode in which a call gives its results, and then its status if it has one."""
        return "status" if self.has_status else "nan"


ROWS = {
    "cholesky": Row("nn->nn", factors.CHOLESKY),
    "cholesky_gradient": Row("nn,nn->nn", factors.CHOLESKY_GRADIENT),
    "cholesky_solve": Row("nn,nk->nk", solves.CHOLESKY_SOLVE),
    "cholesky_inverse": Row("nn->nn", solves.CHOLESKY_INVERSE),
    "cholesky_update": Row("nn,nk->nn", factors.CHOLESKY_UPDATE),
    "solve_triangular": Row("nn,nk->nk", solves.TRIANGULAR, (RIGHT, "nn,kn->kn")),
    "lu_factor": Row("mn->mn,r", factors.LU, raises=False),
    "lu_solve": Row("nn,n,nk->nk", solves.LU_SOLVE),
    "solve": Row("nn,nk->nk", solves.SOLVE),
    "inv": Row("nn->nn", solves.INV),
    "det": Row("nn->", determinants.DET),
    "slogdet": Row("nn->,", determinants.SLOGDET),
    "adjugate": Row("nn->nn", determinants.ADJUGATE),
    "qr": Row("mn->mr,rn", factors.QR, (COMPLETE, "mn->mm,mn")),
    "qr_r": Row("mn->rn", factors.R_ALONE),
    "matmul": Row("mn,nk->mk", products.PRODUCT, has_status=False, raises=False),
    "gemm": Row("mn,nk,mk->mk", products.PRODUCT, has_status=False, raises=False),
    "eigh": Row("nn,nn->n,nn", hermitian.EIGH),
    "eigvalsh": Row("nn,nn->n", hermitian.EIGVALSH),
    "eig": Row("nn->n,nn", eigen.EIG),
    "eigvals": Row("nn->n", eigen.EIGVALS),
    "svd": Row("mn->mr,r,rn", singular.SVD, (COMPLETE, "mn->mm,r,nn")),
    "svdvals": Row("mn->r", singular.SVDVALS),
    "cond": Row("mn->", singular.COND),
    "matrix_rank": Row("mn,->", None),
    "pinv": Row("mn,->nm", least_squares.PINV),
    "lstsq": Row("mn,mk,->nk,", least_squares.LSTSQ),
    "matrix_exp": Row("nn->nn", exponential.MATRIX_EXP),
    "sqrtmh": Row("nn->nn", spectral.SQRTMH),
    "logmh": Row("nn->nn", spectral.LOGMH),
    "expmh": Row("nn->nn", spectral.EXPMH),
    "powmh": Row("nn,->nn", spectral.POWMH),
    "polar": Row("mn->mn,nn", polar.POLAR),
}


def cores(request: Request) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The letters of each operand, and of each result."""
    row = ROWS[request.key]
    flag, other = row.with_flag
    return _parse(other if request.flags & flag else row.signature)


def core_ranks(request: Request, operand_count: int) -> list[int]:
    """Of each operand, and then of `sizes`."""
    return [len(core) for core in cores(request)[0][:operand_count]] + [0]


@functools.cache
def _parse(signature: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    operands, results = signature.split("->")
    return tuple(operands.split(",")), tuple(results.split(","))


def batch_of(shape: Shape, core: str) -> Shape:
    return tuple(shape[: max(len(shape) - len(core), 0)])


def core_extents(
    request: Request, shapes: Sequence[Shape], least: Callable[..., Any] = min
) -> dict[str, Any]:
    extents: dict[str, Any] = {}
    for shape, core in zip(shapes, cores(request)[0], strict=False):
        extents = dict(zip(core, shape[len(shape) - len(core) :], strict=True)) | extents
    if "r" in "".join(cores(request)[1]):
        extents["r"] = least(extents["m"], extents["n"])
    return extents


def result_shapes(
    request: Request,
    shapes: Sequence[Shape],
    broadcast: Callable[..., Shape],
    least: Callable[..., Any] = min,
) -> list[Shape]:
    """The status's too."""
    operands, results = cores(request)
    batch = tuple(broadcast(*map(batch_of, shapes, operands)))
    extents = core_extents(request, shapes, least)
    results += ("",) * ROWS[request.key].has_status
    return [(*batch, *(extents[letter] for letter in core)) for core in results]
