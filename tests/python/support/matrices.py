"""Seeded test matrices. A family is a function that yields every kind of matrix an operation must handle."""

import numpy as np

from .arrays import adjoint, is_complex, ulp


class Source:
    """Draws double-precision values that are real or complex like `dtype`."""

    def __init__(self, dtype, seed=0):
        self.rng = np.random.default_rng(seed)
        self.complex = is_complex(dtype)
        self.ulp = ulp(dtype)

    def gaussian(self, *shape):
        values = self.rng.standard_normal(shape)
        return values + 1j * self.rng.standard_normal(shape) if self.complex else values

    def phases(self, *shape):
        values = self.gaussian(*shape)
        return values / abs(values)

    def near_one(self, *shape):
        """Magnitudes from 0.7 to 1.4, so that products of many neither overflow nor underflow."""
        return self.phases(*shape) * 2 ** self.rng.uniform(-0.5, 0.5, shape)

    def unitary(self, *shape):
        q = np.linalg.qr(self.gaussian(*shape)).Q
        return q * self.phases(*shape[:-2], 1, shape[-1])

    def with_singular_values(self, values):
        shape = (*values.shape, values.shape[-1])
        return (self.unitary(*shape) * values[..., None, :]) @ self.unitary(*shape)

    def with_eigenvalues(self, values):
        q = self.unitary(*values.shape, values.shape[-1])
        return _hermitian_part((q * values[..., None, :]) @ adjoint(q))


def _hermitian_part(a):
    return (a + adjoint(a)) / 2


def _spectra(source, n):
    root = np.sqrt(source.ulp)
    yield np.geomspace(1, root, n)
    yield np.geomspace(1, 10 * source.ulp, n)
    yield np.linspace(1, root, n)
    yield np.where(np.arange(n) == 0, 1, root)
    yield 1 + source.ulp * np.arange(n)  # clustered
    yield np.where(np.arange(n) < n // 2, 1, 0.25)  # repeated


def _grades(source, n):
    return np.geomspace(1, source.ulp**0.25, n)


def well_conditioned(source, n):
    yield source.with_singular_values(source.near_one(n))
    yield np.eye(n)
    yield np.diag(source.near_one(n))
    yield np.roll(np.eye(n), 1, axis=0)
    triangle = np.triu(source.gaussian(n, n), 1) / (2 * n) + np.diag(source.near_one(n))
    yield triangle
    yield triangle.T
    yield np.eye(n) + np.eye(n, k=1) / 2


def _structured(source, n):
    yield from well_conditioned(source, n)
    yield np.eye(n) + np.eye(n, k=1)  # Jordan block
    companion = np.eye(n, k=-1) + 0 * source.gaussian(n, n)
    companion[0] = source.near_one(n)
    yield companion


def invertible(source, n):
    yield source.gaussian(n, n)
    yield from _structured(source, n)
    yield from map(source.with_singular_values, _spectra(source, n))
    yield _grades(source, n)[:, None] ** 2 * source.with_singular_values(source.near_one(n))


def singular(source, n):
    yield np.zeros((n, n))
    yield np.ones((n, n))
    yield np.eye(n, k=1)
    kept = np.arange(n) != n // 2
    yield source.gaussian(n, n) * kept
    yield source.gaussian(n, n) * kept[:, None]
    for rank in (1, n // 2):
        yield source.gaussian(n, rank) @ source.gaussian(rank, n)


def general(source, n):
    yield from invertible(source, n)
    yield from singular(source, n)


def triangular(source, n):
    # A random triangle's condition grows exponentially with n; a QR factor keeps its matrix's.
    for a in invertible(source, n):
        yield adjoint(np.linalg.qr(a, mode="r")) * source.phases(n)


def positive(source, n):
    for a in (source.gaussian(n, 2 * n + 2), *_structured(source, n)):
        yield _hermitian_part(a @ adjoint(a))
    yield from map(source.with_eigenvalues, _spectra(source, n))
    grades = _grades(source, n)
    yield np.outer(grades, grades) * source.with_eigenvalues(abs(source.near_one(n)))


def hermitian(source, n):
    yield from map(_hermitian_part, general(source, n))
    for spectrum in _spectra(source, n):
        yield source.with_eigenvalues(spectrum * source.rng.choice([-1, 1], n))
    yield source.with_eigenvalues(1 + source.ulp * np.arange(n))
    g = source.gaussian(n, 1)
    yield _hermitian_part(g @ adjoint(g))
    kept = np.arange(n) != n // 2
    yield _hermitian_part(source.gaussian(n, n)) * np.outer(kept, kept)


def semidefinite(source, n):
    yield from positive(source, n)
    for a in singular(source, n):
        yield _hermitian_part(a @ adjoint(a))


def safely_positive(source, n):
    """With conditions of at most 100, for the functions that are held to a relative error."""
    for a in semidefinite(source, n):
        yield a + np.eye(n) * max(np.linalg.norm(a, 2), 1) / 99


def _with_moderate_norms(kinds):
    """Whose exponentials are in range, and need from no squarings to several."""
    for turn, a in enumerate(kinds):
        yield a * (3, 1e-3, 0.4, 20)[turn % 4] / (np.linalg.norm(a, 2) or 1)


def moderate(source, n):
    return _with_moderate_norms(nonnormal(source, n))


def moderate_hermitian(source, n):
    return _with_moderate_norms(hermitian(source, n))


def nonnormal(source, n):
    yield from general(source, n)
    a = source.gaussian(n, n)
    q = source.unitary(n, n)
    yield a - adjoint(a)
    yield a + adjoint(a)
    yield np.eye(n, k=1) - np.eye(n, k=-1)
    yield np.roll(np.diag(source.phases(n)), 1, axis=1)
    yield np.triu(a)
    yield np.tril(a, -1)
    yield np.triu(np.ones((n, n)))  # its vectors overflow unless they are scaled on the way
    for defective in (np.eye(n, k=1), np.eye(n) + np.eye(n, k=1), np.triu(a, 1)):
        yield q @ defective @ adjoint(q)
    pair = np.array([[1, 2], [-2, 1]])
    yield (np.kron(np.eye(n), pair) + np.eye(2 * n, k=2))[:n, :n]  # one defective conjugate pair
    yield np.eye(n) + np.eye(n, k=1) + source.ulp**2 * np.eye(n, k=1 - n)
    for ends in (source.ulp, 1 / source.ulp):
        grades = np.geomspace(1, ends, n)
        yield a * grades
        yield a * grades / grades[:, None]
        yield a * np.outer(grades, grades)
        yield np.triu(a, -1) * grades / grades[:, None]
    yield np.triu(a) + source.ulp**1.5 * np.tril(a, -1)  # balancing spoils its residual


def benign(family, source, batch, n):
    """Dense members of `family` with condition about 2, for tests that are not about accuracy."""
    if n == 0 or 0 in batch:
        return source.gaussian(*batch, n, n)
    values = source.near_one(*batch, n)
    if family in (positive, semidefinite, safely_positive):
        return source.with_eigenvalues(abs(values))
    if family in (hermitian, moderate_hermitian):
        return source.with_eigenvalues(abs(values) * source.rng.choice([-1, 1], values.shape))
    a = source.with_singular_values(values)
    if family is triangular:
        return adjoint(np.linalg.qr(a, mode="r")) * source.phases(*batch, 1, n)
    return a


def at_every_scale(kinds, dtype):
    """Each matrix as it is, then with its largest entry near underflow, then near overflow."""
    small = float(np.finfo(dtype).tiny) / (4 * ulp(dtype))
    largest = abs(kinds).max(axis=(-2, -1), keepdims=True)
    unit = kinds / np.where(largest == 0, 1, largest)
    return np.stack([kinds, unit * small, unit / small], axis=1).reshape(-1, *kinds.shape[1:])


def mixed(family, n, dtype, *, scaled=True, limit=None):
    """Every kind of `family` in one batch, or a sample of `limit` of them. Not yet rounded to `dtype`."""
    source = Source(dtype, seed=n)
    batch = np.stack(list(family(source, n)))
    if scaled:
        batch = at_every_scale(batch, dtype)
    # The first kind is dense and random: a sample always has it, and then it also fills the last lane.
    sample = source.rng.permutation(len(batch))[: None if limit is None else limit - 1]
    return batch[[*sample, 0]]


def mixed_rectangular(m, n, dtype):
    """The square kinds in m x n matrices: padded with zeros, which keeps their structure, or spread out."""
    source = Source(dtype, seed=m + n)
    long, short = max(m, n), min(m, n)
    embeddings = (source.unitary(long, short), np.eye(long, short))
    tall = [embeddings[i % 2] @ a for i, a in enumerate(general(source, short))]
    batch = at_every_scale(np.stack([*tall, source.gaussian(long, short)]), dtype)
    return (batch if m >= n else batch.swapaxes(-1, -2)).astype(dtype)


def gaussian(shape, dtype, seed=0):
    return np.asarray(Source(dtype, seed).gaussian(*shape), dtype)
