"""One row per operation. The tests of the rules that hold for every function take their cases from here."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import pytest

import manymat as mm

from . import checks, matrices, reference
from .arrays import adjoint, as_tuple, real_type

# Tests of rules share one shape, and so one kernel per operation and type. The batch leaves a tail at
# every SIMD width.
N, K, BATCH = 5, 3, 19
RULE_DTYPES = ("float32", "complex128")


@dataclasses.dataclass(frozen=True)
class Operation:
    name: str
    signature: str  # core dimensions of the operands and results; "k" counts right-hand sides
    family: Callable  # the kinds of matrix that it takes
    check: Callable  # asserts that (*operands, *results) are right
    operands: Callable = lambda a, x: (a,)  # from members of the family and random n x k matrices
    options: dict = dataclasses.field(default_factory=dict)
    fields: tuple = ()  # of the named tuple, where there are several results
    result_types: tuple = ("same",)  # or "real", "complex", "int32" or "rank"
    reads: str = "all"  # or the lower "triangle", or that of a "hermitian" matrix
    singular: str = "fails"  # or is "reported" in the status alone, is "outside" the domain, or is "fine"
    takes_errors: bool = True
    takes_sizes: bool = False
    square_only: bool = True
    scalable: bool = True  # whether the result stays in range when the matrix is scaled to the extremes

    def __str__(self):
        return self.name

    @property
    def function_name(self):
        return self.name.split(":")[0]

    @property
    def operand_cores(self):
        return self.signature.split("->")[0].split(",")

    @property
    def result_cores(self):
        return self.signature.split("->")[1].split(",")

    @property
    def takes_out(self):
        return not self.fields

    @property
    def solves(self):
        """Whether it solves a square system, whose right-hand sides are the last operand."""
        return self.singular == "fails" and self.operand_cores[-1] == "nk"

    def __call__(self, *operands, **options):
        return getattr(mm, self.function_name)(*operands, **self.options | options)

    def explain(self, *operands, **options):
        return mm.explain(getattr(mm, self.function_name), *operands, **self.options | options)

    def _operands_from(self, a, source, k, dtype):
        operands = self.operands(a, source.near_one(*a.shape[:-1], k))
        return tuple(np.array(x, x.dtype if x.dtype.kind == "i" else dtype, order="C") for x in operands)

    def sample(self, dtype="float32", batch=(BATCH,), n=N, k=K, seed=0):
        """Dense, well-conditioned operands."""
        source = matrices.Source(dtype, seed)
        return self._operands_from(matrices.benign(self.family, source, batch, n), source, k, dtype)

    def operands_for(self, a, dtype="float32", k=K):
        """Operands that stand for these matrices."""
        return self._operands_from(a, matrices.Source(dtype), k, dtype)

    def mixed(self, dtype, n, k=K, limit=None):
        """Operands of every kind and scale, in one batch."""
        a = matrices.mixed(self.family, n, dtype, scaled=self.scalable, limit=limit)
        return self.operands_for(a, dtype, k)

    def result_shapes(self, batch, n=N, k=K):
        return [(*batch, *({"n": n, "k": k}[letter] for letter in core)) for core in self.result_cores]

    def result_dtypes(self, dtype):
        dtypes = {"same": np.dtype(dtype), "real": real_type(dtype), "int32": np.dtype("int32")}
        dtypes["rank"] = dtypes["int32"]
        dtypes["complex"] = np.dtype("complex128" if real_type(dtype) == "float64" else "complex64")
        return [dtypes[kind] for kind in self.result_types]

    def verify(self, operands, result):
        """Asserts the shapes, types and values of a result."""
        results = as_tuple(result)
        pairs = zip(operands, self.operand_cores, strict=True)
        batch = np.broadcast_shapes(*(x.shape[: x.ndim - len(core)] for x, core in pairs))
        n, k = operands[0].shape[-1], operands[-1].shape[-1]
        assert [x.shape for x in results] == self.result_shapes(batch, n, k)
        assert [x.dtype for x in results] == self.result_dtypes(operands[0].dtype)
        self.check(*operands, *results)


def _system(a, x):
    # b = Ax keeps the solution in range however A is scaled or conditioned.
    return a, a @ x


def _pencil(a, x):
    return a, x @ adjoint(x) / (x.shape[-1] or 1) + 3 * np.eye(a.shape[-1])


_ANY_MATRIX = {"singular": "fine", "square_only": False}
_SCALARS = {"alpha": 1.5, "beta": -0.75}

# fmt: off
_ROWS = (
    Operation("cholesky", "nn->nn", matrices.positive, checks.cholesky, reads="hermitian", takes_sizes=True),
    Operation("cholesky_solve", "nn,nk->nk", matrices.positive, checks.cholesky_solve,
              lambda a, x: (np.linalg.cholesky(a), a @ x), reads="triangle", takes_sizes=True),
    Operation("cholesky_inverse", "nn->nn", matrices.positive, checks.cholesky_inverse,
              lambda a, x: (np.linalg.cholesky(a),), reads="triangle"),
    Operation("solve_triangular", "nn,nk->nk", matrices.triangular, checks.solve_triangular, _system,
              options={"upper": False}, reads="triangle", takes_sizes=True),
    Operation("inv", "nn->nn", matrices.invertible, checks.inv, takes_sizes=True),
    Operation("inv:pos", "nn->nn", matrices.positive, checks.inv_positive,
              options={"assume": "pos"}, reads="hermitian", takes_sizes=True),
    Operation("eigh", "nn->n,nn", matrices.hermitian, checks.eigh, fields=("eigenvalues", "eigenvectors"),
              result_types=("real", "same"), reads="hermitian", singular="fine", takes_sizes=True),
    Operation("eigvalsh", "nn->n", matrices.hermitian, checks.eigvalsh,
              result_types=("real",), reads="hermitian", singular="fine", takes_sizes=True),
    Operation("eigh:general", "nn,nn->n,nn", matrices.hermitian, checks.eigh_general, _pencil,
              fields=("eigenvalues", "eigenvectors"), result_types=("real", "same"), reads="hermitian",
              singular="fine", takes_sizes=True),
    Operation("eig", "nn->n,nn", matrices.nonnormal, checks.eig, fields=("eigenvalues", "eigenvectors"),
              result_types=("complex", "complex"), singular="fine"),
    Operation("eigvals", "nn->n", matrices.nonnormal, checks.eigvals, result_types=("complex",),
              singular="fine"),
    Operation("svd", "nn->nn,n,nn", matrices.general, checks.svd, fields=("U", "S", "Vh"),
              result_types=("same", "real", "same"), **_ANY_MATRIX),
    Operation("svdvals", "nn->n", matrices.general, checks.svdvals, result_types=("real",), **_ANY_MATRIX),
    Operation("cond", "nn->", matrices.general, checks.cond, result_types=("real",), **_ANY_MATRIX),
    Operation("matrix_rank", "nn->", matrices.general, checks.matrix_rank, result_types=("rank",),
              **_ANY_MATRIX),
    Operation("lstsq", "nn,nk->nk,", matrices.general, checks.lstsq, _system, fields=("solution", "rank"),
              result_types=("same", "rank"), **_ANY_MATRIX),
    Operation("pinv", "nn->nn", matrices.general, checks.pinv, **_ANY_MATRIX),
    Operation("matrix_exp", "nn->nn", matrices.moderate, checks.matrix_exp, singular="fine", scalable=False),
    Operation("sqrtmh", "nn->nn", matrices.semidefinite, checks.sqrtmh, reads="hermitian", singular="fine"),
    Operation("logmh", "nn->nn", matrices.safely_positive, checks.logmh, reads="hermitian",
              singular="outside"),
    Operation("expmh", "nn->nn", matrices.moderate_hermitian, checks.expmh, reads="hermitian",
              singular="fine", scalable=False),
    Operation("powmh", "nn->nn", matrices.safely_positive, functools.partial(checks.powmh, p=-0.5),
              options={"p": -0.5}, reads="hermitian", singular="outside"),
    Operation("polar", "nn->nn,nn", matrices.general, checks.polar, fields=("unitary", "positive"),
              result_types=("same", "same"), **_ANY_MATRIX),
    Operation("cholesky_update", "nn,nk->nn", matrices.triangular, checks.cholesky_update,
              lambda a, x: (a, a @ x), reads="triangle", singular="fine"),
    Operation("lu_factor", "nn->nn,n", matrices.general, checks.lu_factor, fields=("lu", "pivots"),
              result_types=("same", "int32"), singular="reported", square_only=False),
    Operation("lu_solve", "nn,n,nk->nk", matrices.invertible, checks.lu_solve,
              lambda a, x: (*reference.lu_factor(a), a @ x)),
    Operation("solve", "nn,nk->nk", matrices.invertible, checks.solve, _system, takes_sizes=True),
    Operation("solve:pos", "nn,nk->nk", matrices.positive, checks.solve_positive, _system,
              options={"assume": "pos"}, reads="hermitian", takes_sizes=True),
    Operation("det", "nn->", matrices.well_conditioned, checks.det, singular="fine", scalable=False),
    Operation("slogdet", "nn->,", matrices.well_conditioned, checks.slogdet, fields=("sign", "logabsdet"),
              result_types=("same", "real"), singular="fine", takes_sizes=True),
    Operation("qr", "nn->nn,nn", matrices.general, checks.qr, fields=("Q", "R"),
              result_types=("same", "same"), singular="fine", square_only=False),
    Operation("matmul", "nn,nk->nk", matrices.general, checks.matmul, lambda a, x: (a, x),
              singular="fine", takes_errors=False, square_only=False),
    Operation("gemm", "nn,nk,nk->nk", matrices.general, functools.partial(checks.gemm, **_SCALARS),
              lambda a, x: (a, x, a @ x[..., ::-1, :]), options=_SCALARS,
              singular="fine", takes_errors=False, square_only=False),
)
# fmt: on

OPERATIONS = {row.name: row for row in _ROWS}


def each_operation(where=lambda op: True):
    """Decorator: run a test with `op` set to each operation that `where` accepts."""
    return pytest.mark.parametrize("op", [op for op in _ROWS if where(op)], ids=str)


def operations_named(*names):
    return pytest.mark.parametrize("op", [OPERATIONS[name] for name in names], ids=str)


each_rule_dtype = pytest.mark.parametrize("dtype", RULE_DTYPES)


def make_singular(a, index, pivot):
    """Zeroes a row and a column, so that the first bad pivot or minor is number `pivot` (from 1)."""
    a[index][pivot - 1, :] = 0
    a[index][:, pivot - 1] = 0
