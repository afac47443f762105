"""A pytest plug-in that puts manymat behind numpy.linalg, for NumPy's own tests of that."""

import fnmatch

import numpy as np
import pytest

from .calls import COUNTS
from .numpy_linalg import FUNCTIONS

# For each reason, patterns of the names of tests. These are not run.
SKIPPED = {
    "it tests NumPy's own BLAS or LAPACK": (
        *("test_blas64_*", "test_sdot_bug_8577", "test_xerbla_override"),
        "TestRegression::test_openblas_threading",
    ),
    "it wants rank 4 of a matrix of rank 3, which depends on rounding": ("TestLstsq::test_rcond",),
}

# These are run, and must fail.
DIFFERENCES = {
    "qr has no raw or deprecated modes": (
        *("TestQR::test_mode_raw", "TestQR::test_qr_empty[[]*", "test_qr_mode_full_*"),
    ),
    "an entry that is not finite gives NaN, and no error": (
        "*::test_nonfinite[[]*",
        "TestCond::test_inf[[][!-]*",
    ),
    "a wrong shape is a ValueError, not a LinAlgError": (
        *("TestSolve::test_0_size", "TestLstsq::test_incompatible_dims"),
        "TestTensorinv::test_non_square_handling[[]*",
    ),
    "the condition of an empty matrix is infinite, not an error": ("TestCond::test_*empty_sq_cases",),
    "float16 is taken": ("test_unsupported_commontype",),
    "a rank is int32": ("test_empty_matrix_rank",),
}
if np.lib.NumpyVersion(np.__version__) < "2.5.0":
    DIFFERENCES["eigenvalues of real matrices are always complex"] = (
        *("TestEig::test_types[[]float*", "TestEig::test_0_size"),
        *("TestEigvals::test_types[[]float*", "TestEigvals::test_0_size"),
    )


def pytest_configure(config):
    for name, function in FUNCTIONS.items():
        setattr(np.linalg, name, function)
        if name != "matmul":  # which matrix_power needs for integers and objects
            setattr(np.linalg._linalg, name, function)
    # Any way round manymat to NumPy's LAPACK now fails.
    np.linalg._linalg._umath_linalg = None


def _reasons(table, item):
    name = item.nodeid.partition("::")[2]
    return [reason for reason, patterns in table.items() if any(fnmatch.fnmatch(name, x) for x in patterns)]


def pytest_collection_modifyitems(items):
    for item in items:
        for reason in _reasons(SKIPPED, item):
            item.add_marker(pytest.mark.skip(reason))
        for reason in _reasons(DIFFERENCES, item):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    before = COUNTS.total()
    yield
    if COUNTS.total() == before:
        pytest.skip("it calls nothing that manymat has")


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"manymat was called for: {' '.join(sorted(COUNTS))}")
