"""X = A⁺ and x = A⁺ b. While the rank stays the same,

    dX = -X dA X + X Xᴴ dAᴴ (I - A X) + (I - X A) dAᴴ Xᴴ X.

Where `rtol` cuts values off, A is what remains, and dA is first made the change in that.
"""

from ..namespace import Array, Arrays
from .point import Point, Rule
from .solves import masked_columns


def _through_truncation(at: Point, inverse: Array, da: Array, has_rtols: bool) -> Array:
    """From the change in A to that in its largest terms. The map is its own adjoint.

    The default `rtol` cuts off only rounding errors, which would add nothing here.
    """
    if not has_rtols and at.request.alpha.real <= 0:
        return da
    xp, a = at.xp, at.operands[0]
    u, s, vh = at.run("svd", a)
    if at.cotangents:
        u, s, vh, a = at.spare(u), at.spare(s, 1), at.spare(vh), at.finite(a)
    rank = (inverse.mT * a).sum((-2, -1)).real[..., None]  # the trace of a projector
    is_kept = xp.indices(s.shape[-1], s) + 0.5 < rank
    is_across = is_kept[..., None] != is_kept[..., None, :]
    rows, columns = s[..., None], s[..., None, :]
    # For a kept value and a cut one in the ratio t, Pᵢⱼ grows by t (t Pᵢⱼ + P̄ⱼᵢ) / (1 - t²).
    kept, cut = xp.where(is_kept[..., None], rows, columns), xp.where(is_kept[..., None], columns, rows)
    t = xp.where(is_across, cut, 0) / xp.where(is_across, kept, 1)
    p = at.product(xp.adjoint(u), da, xp.adjoint(vh))
    return da + at.product(u, t * (t * p + xp.adjoint(p)) / (1 - t * t), vh)


def _of_pseudo_inverse(at: Point, a: Array, x: Array, da: Array) -> Array:
    # No product is larger than A, however tall or wide that is.
    xp = at.xp
    if a.shape[-2] < a.shape[-1]:
        return xp.adjoint(_of_pseudo_inverse(at, xp.adjoint(a), xp.adjoint(x), xp.adjoint(da)))
    turned, xh = xp.adjoint(da), xp.adjoint(x)
    beyond = at.product(x, xh, turned - at.product(turned, a, x))
    within = at.product(turned, xh)
    return beyond + at.product(within - at.product(x, a, within) - at.product(x, da), x)


def _pinv_forward(at: Point, da: Array, *rtols: Array) -> Arrays:
    (x,) = at.results
    return (_of_pseudo_inverse(at, at.operands[0], x, _through_truncation(at, x, da, bool(rtols))),)


def _no_gradient(at: Point, rtols: Arrays) -> Arrays:
    """The results do not change with `rtol`, until the rank does."""
    return [at.xp.zeros_like(rtol) for rtol in rtols]


def _pinv_backward(at: Point, g: Array) -> Arrays:
    # The adjoint is the same map at Aᴴ.
    xp, (a, *rtols), x = at.xp, at.operands, at.spare(at.results[0])
    gradient = _of_pseudo_inverse(at, xp.adjoint(at.finite(a)), xp.adjoint(x), g)
    return _through_truncation(at, x, gradient, bool(rtols)), *_no_gradient(at, rtols)


def _inverse_as_in_lstsq(at: Point) -> Array:
    """A⁺ by lstsq's own choice of rank, whose default differs from pinv's."""
    xp, (a, _, *rtols) = at.xp, at.operands
    is_tall = a.shape[-2] > a.shape[-1]
    wide = xp.adjoint(a) if is_tall else a
    inverse, _ = at.run(
        "lstsq", wide, xp.identity(wide.shape[-2], at.results[0]), *rtols, alpha=at.request.alpha
    )
    return xp.adjoint(inverse) if is_tall else inverse


def _lstsq_forward(at: Point, da: Array, db: Array, *rtols: Array) -> Arrays:
    xp, (a, b, *_), x, inverse = at.xp, at.operands, at.results[0], _inverse_as_in_lstsq(at)
    da, turned = _through_truncation(at, inverse, da, bool(rtols)), xp.adjoint(inverse)
    residual = at.product(turned, at.product(xp.adjoint(da), b - at.product(a, x)))
    drift = at.product(xp.adjoint(da), at.product(turned, x))
    return at.product(inverse, db - at.product(da, x) + residual - at.product(a, drift)) + drift, None


def _lstsq_backward(at: Point, g: Array, _: None) -> Arrays:
    xp, (a, b, *rtols) = at.xp, at.operands
    inverse = at.spare(_inverse_as_in_lstsq(at))
    turned = xp.adjoint(inverse)
    gb = at.product(turned, g)
    if not at.wanted[0]:
        return None, gb, *_no_gradient(at, rtols)
    a, b, x = at.finite(a), at.finite(b), xp.where(masked_columns(at, at.results[0], g), 0, at.results[0])
    left = xp.join((-gb, b - at.product(a, x), at.product(turned, x)))
    right = xp.join((x, at.product(inverse, gb), g - at.product(xp.adjoint(a), gb)))
    gradient = _through_truncation(at, inverse, at.product(left, xp.adjoint(right)), bool(rtols))
    return gradient, gb, *_no_gradient(at, rtols)


PINV = Rule(_pinv_forward, _pinv_backward, operands=(0, 1), results=(0,))
LSTSQ = Rule(_lstsq_forward, _lstsq_backward, operands=(0, 1, 2), results=(0,))
