"""A = Q P, with P = V W Vᴴ and U = Q V.

With K = Uᴴ dA V, dQ = (U Ω + (dA V - U K) W⁻¹) Vᴴ, where Ωᵢⱼ = (K - Kᴴ)ᵢⱼ / (wᵢ + wⱼ). It has sums and no
gaps, so ties do it no harm, and it holds with the negative value of a rotation's P. The map is its own
adjoint. dP is the Hermitian part of dQᴴ A + Qᴴ dA.
"""

from ..namespace import Array, Arrays
from .point import Point, Rule


def _turn(at: Point, q: Array, p: Array, da: Array) -> Array:
    xp = at.xp
    if q.shape[-2] < q.shape[-1]:
        return xp.adjoint(_turn(at, xp.adjoint(q), at.product(q, p, xp.adjoint(q)), xp.adjoint(da)))
    w, v = at.run("eigh", p)
    u, image = at.product(q, v), at.product(da, v)
    k = at.product(xp.adjoint(u), image)
    # A real Ω has no diagonal, so one value may be zero, as it is for the rotation between two planes.
    excused = at.is_masked[..., None, None] if at.cotangents else False
    skipped = excused if xp.is_complex(q.dtype) else excused | (xp.offsets(k) == 0)
    left = at.product(u, xp.divide(k - xp.adjoint(k), w[..., None] + w[..., None, :], skipped))
    if q.shape[-2] > q.shape[-1]:
        left = left + xp.divide(image - at.product(u, k), w[..., None, :], excused)
    return at.product(left, xp.adjoint(v))


def _forward(at: Point, da: Array) -> Arrays:
    xp, (q, p) = at.xp, at.results
    dq = _turn(at, q, p, da)
    return dq, xp.hermitian_part(at.product(xp.adjoint(dq), q, p) + at.product(xp.adjoint(q), da))


def _backward(at: Point, gq: Array, gp: Array) -> Arrays:
    q, p = map(at.spare, at.results)
    if gp is None:
        return (_turn(at, q, p, gq),)
    gp = at.xp.hermitian_part(gp)
    through = at.product(q, p, gp)
    return (_turn(at, q, p, through if gq is None else through + gq) + at.product(q, gp),)


POLAR = Rule(_forward, _backward, results=(0, 1))
