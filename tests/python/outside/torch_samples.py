"""The sample inputs of PyTorch's OpInfos, held to manymat's bars and to the shapes of PyTorch's results."""

import numpy as np
import pytest
import torch
from support.arrays import DTYPES, adjoint, as_tuple
from torch.testing._internal.common_methods_invocations import op_db

from support import checks

from .calls import call, to_numpy


def verified(name, check, *operands, **options):
    result = call(name, *operands, **options)
    check(*to_numpy(operands), *as_tuple(result))
    return result


def plain(name):
    return lambda *operands, **options: verified(name, getattr(checks, name), *operands, **options)


def cholesky(a, upper=False):
    factor = call("cholesky", a, upper=upper)
    checks.cholesky(*(adjoint(x) if upper else x for x in (to_numpy(a), factor)))
    return factor


def from_factor(name, factor, *others, upper):
    x = call(name, factor, *others, upper=upper)
    getattr(checks, name)(*to_numpy((factor.mH if upper else factor, *others)), x)
    return x


def hermitian(name):
    def run(a, UPLO="L"):
        result = call(name, a, UPLO=UPLO)
        getattr(checks, name)(to_numpy(a.mH if UPLO == "U" else a), *as_tuple(result))
        return result

    return run


def lu_solve(lu, pivots, b, left=True, adjoint=False):
    if not left:  # x A = b is Aᴴ xᴴ = bᴴ
        return lu_solve(lu, pivots, b.mH, adjoint=not adjoint).conj().swapaxes(-1, -2)
    check = checks.lu_solve_adjoint if adjoint else checks.lu_solve
    return verified("lu_solve", check, lu, pivots - 1, b, adjoint=adjoint)


def solve(a, b):
    if b.ndim == 1 or b.shape == a.shape[:-1]:  # PyTorch takes these as vectors
        return solve(a, b[..., None])[..., 0]
    return verified("solve", checks.solve, a, b)


def solve_triangular(a, b, upper, left=True, unitriangular=False):
    x = call("solve_triangular", a, b, upper=upper, left=left, unitriangular=unitriangular)
    a = to_numpy(a.triu() if upper else a.tril())
    a = np.where(np.eye(a.shape[-1]) * unitriangular, 1, a)
    checks.solve(*(y if left else adjoint(y) for y in (a, to_numpy(b), x)))
    return x


def lstsq(a, b, driver):
    return verified("lstsq", checks.lstsq, a, b).solution


def matrix_rank(a, atol=None, rtol=None, hermitian=False):
    expected = torch.linalg.matrix_rank(a, atol=atol, rtol=rtol, hermitian=hermitian)
    if atol is not None and a.numel():
        rtol = torch.maximum(
            atol / torch.linalg.matrix_norm(a, 2), torch.as_tensor(0 if rtol is None else rtol)
        )
    rank = call("matrix_rank", a, rtol=rtol)
    np.testing.assert_array_equal(rank, expected)
    return rank


def pinv(a, rtol=None, hermitian=False):
    if rtol is None:
        return verified("pinv", checks.pinv, a)
    x = call("pinv", a, rtol=rtol)
    torch.testing.assert_close(torch.from_numpy(x), torch.linalg.pinv(a, rtol=rtol))
    return x


def matmul(a, b):
    product = call("matmul", a, b)
    checks.matmul(*to_numpy((a, b)), product)
    return product


def baddbmm(c, a, b, alpha=1, beta=1):
    result = call("gemm", a, b, c, alpha=alpha, beta=beta)
    checks.gemm(*to_numpy((a, b, c)), result, alpha, beta)
    return result


SAME = ("cond", "det", "eig", "eigvals", "inv", "lu_factor", "qr", "slogdet", "svd", "svdvals")
RUNNERS = {
    **{f"linalg.{name}": plain(name) for name in SAME},
    "linalg.cholesky": cholesky,
    "linalg.eigh": hermitian("eigh"),
    "linalg.eigvalsh": hermitian("eigvalsh"),
    "linalg.lstsq": lstsq,
    "linalg.lu_factor": lambda a, pivot: verified("lu_factor", checks.lu_factor, a),
    "linalg.lu_solve": lu_solve,
    "linalg.matrix_rank": matrix_rank,
    "linalg.pinv": pinv,
    "linalg.pinv.singular": lambda a, b: pinv(a @ b.mT),
    "linalg.solve": solve,
    "linalg.solve_triangular": solve_triangular,
    "baddbmm": baddbmm,
    "cholesky_inverse": lambda factor, upper=False: from_factor("cholesky_inverse", factor, upper=upper),
    "cholesky_solve": lambda b, factor, upper=False: from_factor("cholesky_solve", factor, b, upper=upper),
    "matmul": matmul,
    "matrix_exp": plain("matrix_exp"),
}

EXCLUDED = {
    "it has the samples of the function without _ex": ("cholesky_ex", "inv_ex", "lu_factor_ex", "solve_ex"),
    "it has the samples of lu_factor": ("lu",),
    "manymat has no such function": (
        *("cross", "diagonal", "householder_product", "ldl_factor", "ldl_factor_ex", "ldl_solve"),
        *("matrix_norm", "matrix_power", "multi_dot", "norm", "tensorinv", "tensorsolve", "vander"),
        *("vecdot", "vector_norm"),
    ),
}


def test_every_linalg_opinfo_is_run_or_excluded():
    excluded = {f"linalg.{name}" for names in EXCLUDED.values() for name in names}
    names = {info.name for info in op_db if info.name.startswith("linalg.") or info.name in RUNNERS}
    assert names == (excluded | set(RUNNERS)) - {"linalg.pinv.singular"}


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("info", [x for x in op_db if x.name in RUNNERS], ids=lambda info: info.full_name)
def test_samples(info, dtype):
    run = RUNNERS.get(info.full_name, RUNNERS[info.name])
    samples = list(info.sample_inputs("cpu", getattr(torch, dtype)))
    assert samples
    for sample in samples:
        ours = run(sample.input, *sample.args, **sample.kwargs)
        theirs = to_numpy(as_tuple(info(sample.input, *sample.args, **sample.kwargs)))
        for x, y in zip(as_tuple(ours), theirs, strict=info.name != "linalg.lstsq"):
            assert x.shape == y.shape
            assert x.dtype == y.dtype or x.dtype.kind == y.dtype.kind == "i"
