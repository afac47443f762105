"""X = V f(W) Vᴴ for Hermitian A = V W Vᴴ.

dX = V (F ∘ Vᴴ dA V) Vᴴ, where Fᵢⱼ = (f(wᵢ) - f(wⱼ)) / (wᵢ - wⱼ), which is f' at a tie. Each F is written so
that it does not cancel near one. The map is its own adjoint.
"""

import math
from collections.abc import Callable

from ..namespace import Array, Arrays, Namespace
from .hermitian import in_basis, out_of_basis
from .point import Point, Rule


def _ordered_pairs(xp: Namespace, w: Array) -> tuple[Array, Array]:
    rows, columns = w[..., None], w[..., None, :]
    return xp.where(rows < columns, rows, columns), xp.where(rows < columns, columns, rows)


def _growth(xp: Namespace, t: Array) -> Array:
    """(eᵗ - 1) / t. Near zero it is the series, whose derivative does not cancel either."""
    is_small = abs(t) < xp.finfo(t.dtype).eps ** 0.25
    near, far = xp.where(is_small, t, 0), xp.where(is_small, 1, t)
    return xp.where(is_small, 1 + near / 2 * (1 + near / 3 * (1 + near / 4)), xp.expm1(far) / far)


def _exponential_slopes(at: Point, w: Array) -> Array:
    low, high = _ordered_pairs(at.xp, w)
    return at.xp.exp(high) * _growth(at.xp, low - high)


def _logarithm_slopes(at: Point, w: Array) -> Array:
    low, high = _ordered_pairs(at.xp, at.xp.where(w > 0, w, 1))
    return 1 / (high * _growth(at.xp, at.xp.log(low / high)))


def _counted(at: Point, w: Array, rtol: float) -> Array:
    """Which eigenvalues do not count as zero."""
    return w > w[..., -1:] * max(rtol, 0)


def _power_slopes(at: Point, w: Array, p: Array, rtol: float) -> Array:
    xp, counts = at.xp, _counted(at, w, rtol)
    positive = xp.where(counts, w, 1)
    low, high = _ordered_pairs(xp, positive)
    t = xp.log(low / high)
    slopes = p * high ** (p - 1) * _growth(xp, p * t) / _growth(xp, t)
    # Where only one counts, the other maps to zero, or to 0⁰ = 1.
    rows, columns = counts[..., None], counts[..., None, :]
    rises = xp.where(columns, positive[..., None, :] ** p - xp.cast((p == 0) & (rtol < 0), w.dtype), 0)
    across = rises / xp.where(columns & ~rows, w[..., None, :] - w[..., None], 1)
    slopes = xp.where(rows & columns, slopes, xp.where(columns, across, across.mT))
    # Where neither does, it is flat under rtol. Otherwise the slope at zero is infinite for 0 < p < 1.
    at_zero = xp.where((p > 0) & (p < 1), math.nan, xp.cast(p == 1, w.dtype)) if rtol < 0 else 0
    return xp.where(rows | columns, slopes, at_zero)


def _power(at: Point, w: Array) -> Array:
    """As a matrix of one entry."""
    if len(at.operands) > 1:
        return at.xp.cast(at.operands[1], w.dtype)[..., None, None]
    return at.xp.full_like(w.sum(-1)[..., None, None], at.request.beta.real)


def _along_power(at: Point, w: Array) -> Array:
    """The change in f(W) with p, as a row."""
    positive = at.xp.where(_counted(at, w, at.request.alpha.real), w, 1)[..., None, :]
    return positive ** _power(at, w) * at.xp.log(positive)


def _if_sound(at: Point, x: Array) -> Array:
    """NaN for a matrix that failed, which `eigh` may not have. Zero for any that the loss leaves out."""
    xp = at.xp
    x = xp.where(xp.isnan(at.results[0][..., :1, :1]), math.nan, x)
    return xp.where(at.is_masked[..., None, None] & ~xp.isfinite(x), 0, x) if at.cotangents else x


def _rule(slopes: Callable[[Point, Array], Array]) -> Rule:
    def forward(at: Point, da: Array, dp: Array = None) -> Arrays:
        xp, (w, v) = at.xp, at.run("eigh", at.operands[0])
        change = _if_sound(at, slopes(at, w)) * in_basis(at, v, da)
        if dp is not None:
            change = change + xp.where(xp.offsets(v) == 0, _along_power(at, w) * dp[..., None, None], 0)
        return (out_of_basis(at, v, change),)

    def backward(at: Point, g: Array) -> Arrays:
        w, v = at.run("eigh", at.operands[0])
        v = at.xp.where(at.xp.isnan(v), 0, v)  # the slopes say the rest
        inner = in_basis(at, v, g)
        gradient = out_of_basis(at, v, _if_sound(at, slopes(at, w)) * inner)
        if len(at.operands) == 1:
            return (gradient,)
        return gradient, (_if_sound(at, _along_power(at, w))[..., 0, :] * at.xp.diagonal_of(inner).real).sum(
            -1
        )

    return Rule(forward, backward, operands=(0, 1), results=(0,))


SQRTMH = _rule(lambda at, w: _power_slopes(at, w, at.xp.full_like(w[..., :1, None], 0.5), -1))
LOGMH = _rule(_logarithm_slopes)
EXPMH = _rule(_exponential_slopes)
POWMH = _rule(lambda at, w: _power_slopes(at, w, _power(at, w), at.request.alpha.real))
