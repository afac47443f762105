"""Small, smooth calls of every operation and option, whose derivatives can be held to finite differences."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pytest

import manymat as mm

from .arrays import as_tuple

N = 3  # one size, so that a GPU has few kernels to compile


class Draw:
    """Well-conditioned operands."""

    def __init__(self, dtype, batch=(2,), seed=0):
        self.dtype, self.batch, self.random = np.dtype(dtype), batch, np.random.default_rng(seed)

    def entries(self, *shape):
        parts = self.random.standard_normal((2, *shape))
        return (parts[0] + 1j * parts[1] if self.dtype.kind == "c" else parts[0]).astype(self.dtype)

    def any(self, rows=N, columns=N):
        return self.entries(*self.batch, rows, columns)

    def spread(self, rows=N, columns=N):
        """With singular values 1, 2, 3..."""
        u, _, vh = np.linalg.svd(self.any(rows, columns), full_matrices=False)
        return ((u * np.arange(1, u.shape[-1] + 1)) @ vh).astype(self.dtype)

    def dominant(self, n=N):
        """Each triangle is a good factor too, and the Hermitian part is positive definite."""
        return (self.any(n, n) / 2 + np.diag(np.arange(3, 3 + 2 * n, 2))).astype(self.dtype)

    def pivots(self):
        return self.random.integers(np.arange(N), N, (*self.batch, N)).astype("int32")

    def shared(self):
        return Draw(self.dtype, (), 1)


@dataclasses.dataclass(frozen=True, eq=False)
class Case:
    name: str  # the function's, and after a colon what is special
    operands: Callable
    options: dict = dataclasses.field(default_factory=dict)
    hermitian: tuple = ()  # these operands are passed as (x + xᴴ) / 2
    select: Callable = lambda *results: results  # the parts that have a derivative

    def __str__(self):
        return self.name

    def call(self, *operands, **options):
        operands = [
            (x + x.swapaxes(-1, -2).conj()) / 2 if i in self.hermitian else x for i, x in enumerate(operands)
        ]
        return getattr(mm, self.name.split(":")[0])(*operands, **self.options | options)

    def __call__(self, *operands, **options):
        """The results that are not integers."""
        results = self.select(*as_tuple(self.call(*operands, **options)))
        return tuple(x for x in results if "int" not in str(x.dtype))

    def sample(self, dtype, batch=(2,), seed=0):
        return as_tuple(self.operands(Draw(dtype, batch, seed)))


def _system(draw):
    return draw.dominant(), draw.any(N, 2)


def _pencil(draw):
    return draw.any(), draw.dominant()


def _qr_without_null_vectors(q, r):
    return q[..., : r.shape[-1]], r


_FIRST = (0,)
_UPPER, _POSITIVE, _THIN = {"upper": True}, {"assume": "pos"}, {"full_matrices": False}

# fmt: off
_ROWS = (
    Case("cholesky", Draw.dominant, hermitian=_FIRST),
    Case("cholesky:upper", Draw.dominant, _UPPER, _FIRST),
    Case("cholesky_solve", _system),
    Case("cholesky_solve:upper", _system, _UPPER),
    Case("cholesky_solve:vector", lambda d: (d.dominant(), d.entries(N))),
    Case("cholesky_inverse", Draw.dominant),
    Case("cholesky_inverse:upper", Draw.dominant, _UPPER),
    Case("cholesky_update", _system),
    Case("cholesky_update:down", lambda d: (d.dominant(), d.entries(N) / 2),
         _UPPER | {"downdate": True}),
    Case("solve_triangular", _system, {"upper": False}),
    Case("solve_triangular:unit", _system, {"upper": True, "unitriangular": True}),
    Case("solve_triangular:right", lambda d: (d.dominant(), d.any(2, N)), {"upper": True, "left": False}),
    Case("solve_triangular:row", lambda d: (d.dominant(), d.entries(N)), {"upper": False, "left": False}),
    Case("lu_factor", Draw.spread),
    Case("lu_factor:tall", lambda d: d.spread(N + 1, 2)),
    Case("lu_factor:wide", lambda d: d.spread(2, N)),
    Case("lu_solve", lambda d: (d.dominant(), d.pivots(), d.any(N, 2))),
    Case("lu_solve:adjoint", lambda d: (d.shared().dominant(), d.pivots(), d.any(N, 2)), {"adjoint": True}),
    Case("solve", _system),
    Case("solve:pos", _system, _POSITIVE, _FIRST),
    Case("solve:shared", lambda d: (d.shared().spread(), d.any(N, 2))),
    Case("solve:crossed", lambda d: (d.spread()[..., None, :, :], d.entries(2, N, 2))),
    Case("solve:real_matrix", lambda d: (d.dominant().real.copy(), d.entries(N))),
    Case("inv", Draw.spread),
    Case("inv:pos", Draw.dominant, _POSITIVE, _FIRST),
    Case("det", Draw.spread),
    Case("slogdet", Draw.spread),
    Case("qr", Draw.spread),
    Case("qr:tall", lambda d: d.spread(N, 2)),
    Case("qr:wide", lambda d: d.spread(2, N)),
    Case("qr:complete", lambda d: d.spread(N + 1, 2), {"mode": "complete"}, select=_qr_without_null_vectors),
    Case("qr:r", lambda d: d.spread(N, 2), {"mode": "r"}),
    Case("matmul", lambda d: (d.any(), d.shared().any(N, 2))),
    Case("matmul:row", lambda d: (d.entries(N), d.any())),
    Case("matmul:dot", lambda d: (d.entries(N), d.entries(N))),
    Case("gemm", lambda d: (d.any(), d.any(N, 2), d.entries(2)), {"alpha": 1.5, "beta": -0.5}),
    Case("gemm:column", lambda d: (d.any(), d.entries(N), d.entries(N)), {"alpha": 1 + 2j, "beta": 0.5j}),
    Case("eigh", Draw.dominant, hermitian=_FIRST),
    Case("eigh:upper", Draw.dominant, _UPPER, _FIRST),
    Case("eigvalsh", Draw.dominant, hermitian=_FIRST),
    Case("eigh:general", _pencil, hermitian=(0, 1)),
    Case("eigh:shared", lambda d: (d.any(), d.shared().dominant()), _UPPER, (0, 1)),
    Case("eigvalsh:general", _pencil, hermitian=(0, 1)),
    Case("eig", Draw.spread),
    Case("eigvals", Draw.spread),
    Case("svd", Draw.spread),
    Case("svd:tall", lambda d: d.spread(N, 2)),
    Case("svd:wide", lambda d: d.spread(2, N)),
    Case("svd:thin_tall", lambda d: d.spread(N + 1, 2), _THIN),
    Case("svd:thin_wide", lambda d: d.spread(2, N + 1), _THIN),
    Case("svd:taller", lambda d: d.spread(N + 1, 2), select=lambda u, s, vh: (u[..., :2], s, vh)),
    Case("svdvals", Draw.spread),
    Case("svdvals:wide", lambda d: d.spread(2, N)),
    Case("cond", Draw.spread),
    Case("pinv", Draw.spread),
    Case("pinv:tall", lambda d: d.spread(N, 2)),
    Case("pinv:cut", lambda d: d.spread(N, N + 1), {"rtol": 0.5}),
    Case("lstsq", lambda d: (d.spread(), d.any(N, 2))),
    Case("lstsq:tall", lambda d: (d.spread(N, 2), d.entries(N))),
    Case("lstsq:wide", lambda d: (d.shared().spread(2, N), d.any(2, 2))),
    Case("lstsq:cut", lambda d: (d.spread(N + 1, N), d.any(N + 1, 2)), {"rtol": [0.5]}),
    Case("matrix_exp", Draw.any),
    Case("sqrtmh", Draw.dominant, hermitian=_FIRST),
    Case("logmh", Draw.dominant, hermitian=_FIRST),
    Case("expmh", Draw.any, hermitian=_FIRST),
    Case("powmh", Draw.dominant, {"p": -0.5}, _FIRST),
    Case("powmh:each", lambda d: (d.shared().dominant(), d.entries(*d.batch).real.copy()), hermitian=_FIRST),
    Case("powmh:cut", Draw.dominant, {"p": -1.5, "rtol": 0.55}, _FIRST),
    Case("polar", Draw.spread),
    Case("polar:tall", lambda d: d.spread(N, 2)),
    Case("polar:wide", lambda d: d.spread(2, N)),
    Case("polar:proper", lambda d: d.spread(N, N).real + 0, {"proper": True}),
)
# fmt: on

CASES = {case.name: case for case in _ROWS}
SIZED = ("cholesky", "cholesky_solve", "solve_triangular", "solve_triangular:right", "solve", "solve:pos")
SIZED += ("inv", "slogdet", "eigh", "eigvalsh", "eigh:general")


def each_case(*names):
    """Decorator: run a test with `case` set to each of these, or to all."""
    return pytest.mark.parametrize("case", [CASES[name] for name in names or CASES], ids=str)


# One case of each function.
each_function = each_case(*(name for name in CASES if ":" not in name))
each_wide_dtype = pytest.mark.parametrize("dtype", ["float64", "complex128"])


def is_inexact(array):
    return "int" not in str(array.dtype)
