"""The exponential of [[A, E], [0, A]] has the change in exp(A) along E in its corner."""

from ..namespace import Array, Arrays
from .point import Point, Rule


def _change(at: Point, a: Array, e: Array) -> Array:
    # A large E would add squarings. The floor leaves its scale without a derivative.
    xp, n = at.xp, a.shape[-1]
    if n == 0:
        return e
    largest = xp.amax(abs(e), (-2, -1))[..., None, None]
    is_normal = largest >= xp.finfo(largest.dtype).tiny
    scale = xp.exp2(xp.floor(xp.log2(xp.where(is_normal, largest, 1))))
    block = xp.join((xp.join((a, e / scale)), xp.join((xp.zeros_like(a), a))), -2)
    return xp.cut(xp.cut(at.run("matrix_exp", block), n, -2)[0], n)[1] * scale


def _backward(at: Point, g: Array) -> Arrays:
    return (at.spare(_change(at, at.xp.adjoint(at.operands[0]), g)),)


MATRIX_EXP = Rule(lambda at, da: (_change(at, at.operands[0], da),), _backward, operands=(0,))
