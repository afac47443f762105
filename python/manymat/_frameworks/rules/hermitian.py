"""A V = B V W with Vᴴ B V = I, where B is the identity unless it is given.

With P = Vᴴ dA V - Vᴴ dB V W, dW is P's diagonal and dV = V C, where Cᵢⱼ = Pᵢⱼ / (wⱼ - wᵢ) and
Cⱼⱼ = -(Vᴴ dB V)ⱼⱼ / 2. Column j has only wⱼ's own gaps, so a tie among the others does it no harm.
"""

from ..namespace import Array, Arrays
from .point import Point, Rule
from .vectors import cotangent_with_phase, tangent_with_phase


def _over_gaps(at: Point, x: Array, w: Array, unused: Array = False) -> Array:
    """The diagonal is left as it is."""
    xp = at.xp
    excused = (xp.offsets(x) == 0) | unused
    if at.sizes is not None:
        is_padding = xp.indices(w.shape[-1], w) >= at.sizes[..., None]
        excused = excused | is_padding[..., None] | is_padding[..., None, :]
    return xp.divide(x, w[..., None, :] - w[..., None], excused)


def in_basis(at: Point, v: Array, tangent: Array) -> Array:
    return at.product(at.xp.adjoint(v), at.xp.hermitian_part(tangent), v)


def out_of_basis(at: Point, v: Array, x: Array) -> Array:
    half = at.product(v, x, at.xp.adjoint(v), scale=0.5)
    return half + at.xp.adjoint(half)


def _changes(at: Point, w: Array, v: Array, da: Array, db: Array) -> tuple[Array, Array]:
    """P, and C's diagonal."""
    if db is None:
        return in_basis(at, v, da), at.xp.zeros_like(w)
    stretch = in_basis(at, v, db)
    return in_basis(at, v, da) - stretch * w[..., None, :], at.xp.diagonal_of(stretch).real * -0.5


def _forward(at: Point, da: Array, db: Array = None) -> Arrays:
    xp, (w, v) = at.xp, at.results
    p, diagonal = _changes(at, w, v, da, db)
    dv = at.product(v, xp.with_diagonal(_over_gaps(at, p, w), diagonal))
    return xp.diagonal_of(p).real, tangent_with_phase(at, v, dv)


def _values_gradient(at: Point, w: Array, v: Array, g: Array) -> Arrays:
    v = at.spare(v)
    ga = at.product(v * g[..., None, :], at.xp.adjoint(v))
    if len(at.wanted) == 1:
        return (ga,)
    return ga, at.product(v * (g * at.spare(w, 1))[..., None, :], at.xp.adjoint(v), scale=-1)


def _backward(at: Point, gw: Array, gv: Array) -> Arrays:
    if gv is None:
        return _values_gradient(at, at.results[0], at.results[1], gw)
    xp, w, v = at.xp, at.spare(at.results[0], 1), at.spare(at.results[1])
    gc = at.product(xp.adjoint(v), cotangent_with_phase(at, v, gv))
    gp = _over_gaps(at, gc, w, xp.zero_columns(gv))
    gp = xp.with_diagonal(gp, xp.zeros_like(w) if gw is None else gw)
    if len(at.wanted) == 1:
        return (out_of_basis(at, v, gp),)
    g_stretch = gp * -w[..., None, :]
    g_stretch = xp.with_diagonal(g_stretch, xp.diagonal_of(g_stretch) - xp.diagonal_of(gc).real * 0.5)
    return out_of_basis(at, v, gp), out_of_basis(at, v, g_stretch)


def _values_forward(at: Point, da: Array, db: Array = None) -> Arrays:
    w, v = at.run("eigh", *at.operands, flags=at.request.flags)
    return (at.xp.diagonal_of(_changes(at, w, v, da, db)[0]).real,)


def _values_backward(at: Point, g: Array) -> Arrays:
    w, v = at.run("eigh", *at.operands, flags=at.request.flags)
    return _values_gradient(at, w, v, g)


EIGH = Rule(_forward, _backward, results=(0, 1))
EIGVALSH = Rule(_values_forward, _values_backward, operands=(0, 1))
