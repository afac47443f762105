"""`sqrtmh`, `logmh`, `expmh` and `powmh`: their domains and options, fused and composed."""

import numpy as np
import pytest
import scipy.linalg
from support.arrays import DTYPES, adjoint, assert_all_nan, assert_same_bits, assert_status, roundoff, ulp
from support.backends import on, sweep
from support.matrices import Source
from support.operations import OPERATIONS, N, each_rule_dtype

import manymat as mm
from manymat._tools.batches import placeholders
from manymat.trials import all_trials
from support import checks, reference

each_route = sweep(
    "n, dtype",
    cpu=[(n, dtype) for n in (3, N, 70) for dtype in DTYPES],
    emulator=[(N, "float32"), (N, "complex128"), (130, "float32")],
    gpu=[(N, "float32"), (N, "complex128"), (130, "float32")],
)


def diagonals(n, dtype, *firsts):
    """Identities with these first entries."""
    return np.stack([np.diag([first] + [1] * (n - 1)) for first in firsts]).astype(dtype)


def positive(dtype, batch, n):
    return OPERATIONS["logmh"].sample(dtype, batch, n)[0]


@each_rule_dtype
def test_against_scipy(backend, dtype):
    a = positive(dtype, (), N)
    wide = reference.in_double(a)
    for function, options, exact in (
        (mm.sqrtmh, {}, scipy.linalg.sqrtm(wide)),
        (mm.logmh, {}, scipy.linalg.logm(wide)),
        (mm.expmh, {}, scipy.linalg.expm(wide)),
        (mm.powmh, {"p": 1.7}, scipy.linalg.fractional_matrix_power(wide, 1.7)),
    ):
        np.testing.assert_allclose(backend.run(function, a, **options), exact, atol=200 * N * roundoff(dtype))


@pytest.mark.parametrize("name", ["sqrtmh", "logmh", "powmh"])
def test_hilbert_s_matrix_loses_no_more_than_its_condition(backend, name):
    a = scipy.linalg.hilbert(N)
    function, slope = {
        "sqrtmh": (lambda mp, x: mp.sqrtm(x), lambda w: w**-0.5),
        "logmh": (lambda mp, x: mp.logm(x), lambda w: 1 / w),
        "powmh": (lambda mp, x: mp.inverse(mp.sqrtm(x)), lambda w: w**-1.5),
    }[name]
    bound = 30 * roundoff("float64") * slope(np.linalg.eigvalsh(a)[0])
    np.testing.assert_allclose(
        backend.run(OPERATIONS[name], a), reference.by_mpmath(function, a), atol=bound, rtol=0
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_scalar_functions_over_the_whole_range(backend, dtype):
    info = np.finfo(dtype)
    w = np.exp2(np.linspace(info.minexp - 10, info.maxexp - 1, 301)).astype(dtype)
    exponents = np.linspace(np.log(info.tiny) + 1, np.log(info.max) - 0.01, 301).astype(dtype)
    for function, options, values, exact in (
        (mm.sqrtmh, {}, w, np.sqrt),
        (mm.logmh, {}, np.append(w, 1 + np.arange(-9, 9, dtype=dtype) / 64), np.log),
        (mm.powmh, {"p": -0.75}, w, lambda x: x**-0.75),
        (mm.expmh, {}, exponents, np.exp),
    ):
        x = backend.run(function, values[:, None, None] * np.eye(N, dtype=dtype), **options)
        np.testing.assert_allclose(x[:, 0, 0], exact(reference.widen(values)), rtol=4 * ulp(dtype))


@each_route
def test_the_domains(backend, n, dtype):
    unit = n * ulp(dtype)
    a = diagonals(n, dtype, -11 * unit, -9 * unit, 0, unit, 2 * unit, np.nan)
    semidefinite, definite = [-3, 0, 0, 0, 0, -1], [-3, -3, -3, -3, 0, -1]
    for function, options, expected in (
        (mm.sqrtmh, {}, semidefinite),
        (mm.powmh, {"p": 0.3}, semidefinite),
        (mm.powmh, {"p": -1, "rtol": 1e-3}, semidefinite),
        (mm.logmh, {}, definite),
        (mm.powmh, {"p": -1}, definite),
        (mm.expmh, {}, [0, 0, 0, 0, 0, -1]),
    ):
        x, status = backend.run(function, a, errors="status", **options)
        assert_status(status, expected)
        assert_all_nan(x[status != 0])
        assert np.isfinite(x[status == 0]).all()
        if expected is semidefinite:
            assert_same_bits(abs(x[1]), abs(a[2]))


@each_route
def test_a_singular_covariance_is_whitened_only_on_request(backend, n, dtype):
    basis = Source(dtype).unitary(n, n // 2)
    a = ((basis * np.linspace(1, 4, n // 2)) @ adjoint(basis)).astype(dtype)
    with pytest.raises(mm.LinAlgError, match=r"powmh.*singular.*rtol"):
        backend.run(mm.powmh, a, -0.5)
    x = backend.run(mm.powmh, a, -0.5, rtol=1e-3)
    np.testing.assert_allclose(x @ a @ x, basis @ adjoint(basis), atol=200 * n * roundoff(dtype))


@each_route
def test_each_matrix_may_have_its_own_power(backend, n, dtype):
    a, p = positive(dtype, (2, 1), n), np.array([-2, 0, 0.5, np.nan])
    a[1, 0, -1, -1] = -1
    x, status = backend.run(mm.powmh, a, p, errors="status")
    assert x.dtype == dtype
    assert_status(status, [[0, 0, 0, -1], [-3, -3, -3, -1]])
    assert_all_nan(x[status != 0])
    checks.powmh(a[0], x[0, :3], p[:3])


def test_a_broadcast_matrix_is_decomposed_once_for_all_powers(backend):
    a, p = positive("float32", (2, 1), 32), np.linspace(-1, 1, 50)
    a[1] = np.nan
    plan = mm.explain(mm.powmh, *backend.arrays([a, p]))
    assert plan.steps[0].program == "eigh"
    assert plan.workspace_bytes < 2.1 * len(p) * a.nbytes
    x, status = backend.run(mm.powmh, a, p, errors="status")
    assert_status(status, [[0] * 50, [-1] * 50])
    checks.powmh(a[0], x[0], p)


def test_zero_to_the_power_of_zero_is_one_unless_it_is_cut_off(backend):
    (a,) = diagonals(N, "float32", 0)
    np.testing.assert_array_equal(backend.run(mm.powmh, a, 0), np.eye(N))
    np.testing.assert_array_equal(backend.run(mm.powmh, a, 0, rtol=0), a)


@each_route
def test_a_result_that_is_too_large_is_infinite(backend, n, dtype):
    a = diagonals(n, dtype, 1e3, 1e30)
    a[:, :2, :2] = a[:, :1, :1] * [[1, -0.5], [-0.5, 1]]
    for function, options in ((mm.expmh, {}), (mm.powmh, {"p": 200})):
        x, status = backend.run(function, a, errors="status", **options)
        assert_status(status, [0, 0])
        assert not np.isnan(x).any()
        assert (x[:, :2, :2].real == [[np.inf, -np.inf], [-np.inf, np.inf]]).all()


def test_a_list_of_powers_has_no_say_in_the_type():
    a = positive("float32", (2,), N)
    assert_same_bits(mm.powmh(a, [2, 2]), mm.powmh(a, 2))


@pytest.mark.parametrize(
    ("options", "error", "name"),
    [
        ({"p": 1j}, TypeError, "p"),
        ({"p": "2"}, TypeError, "p"),
        ({"p": None}, TypeError, "p"),
        ({"p": [1, 2, 3]}, ValueError, "p"),
        ({"p": 1, "rtol": -1}, ValueError, "rtol"),
        ({"p": 1, "rtol": [0.1, 0.1]}, TypeError, "rtol"),
    ],
)
def test_misuse(options, error, name):
    with pytest.raises(error, match=f"powmh: {name} "):
        mm.powmh(positive("float32", (2,), N), **options)


@pytest.mark.parametrize("name", ["sqrtmh", "polar"])
def test_the_workspace_does_not_grow_with_the_batch(name):
    trial = all_trials()[name]

    def workspace(batch):
        operands = placeholders(trial.operands, trial.shape(512), "float32", batch, 90)
        return mm.explain(trial.function, *operands).workspace_bytes

    assert workspace(2560) == workspace(256)


@on("numpy", "torch-cuda")
def test_a_batch_that_goes_in_parts(backend):
    n, count = 128, 1031
    scales = np.arange(1.0, 2 * count + 1).reshape(2, count)
    a = np.zeros((2, count + 1, n, n))
    a[:, :count, range(n), range(n)] = scales[..., None] ** 2
    a[1, count - 2, 0, 0] = -a[1, count - 2, 0, 0]
    memory = backend.array(a)
    view = backend.view(memory, a, a[:, :count])
    x, status = backend.fetch(mm.sqrtmh(view, out=view, errors="status"))
    assert np.argwhere(status).tolist() == [[1, count - 2]]
    np.testing.assert_allclose(x[..., -1, -1], np.where(status == 0, scales, np.nan), rtol=1e-14)
