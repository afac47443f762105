"""Linear systems and inverses. For A x = b, dx = A⁻¹ (db - dA x); backwards b̄ = A⁻ᴴ g and Ā = -b̄ xᴴ."""

from ..._core import ADJOINT, POSITIVE, RIGHT, UNIT_DIAGONAL, UPPER
from ..namespace import Array, Arrays
from .factors import as_lower, permute, split_lu
from .point import Point, Rule


def masked_columns(at: Point, x: Array, g: Array) -> Array:
    """The solutions that failed, alone or with their whole matrix, and that the loss leaves out."""
    return at.xp.isnan(x[..., :1, :]) & at.xp.zero_columns(g)


def _spared(at: Point, x: Array, g: Array, gb: Array) -> tuple[Array, Array]:
    masked = masked_columns(at, x, g)
    return at.xp.where(masked, 0, x), at.xp.where(masked, 0, gb)


def _as_read(at: Point, da: Array) -> Array:
    return at.xp.hermitian_part(da) if at.has(POSITIVE) else da


def _negated_product(at: Point, *factors: Array) -> Array:
    """Its Hermitian part, where the operand is Hermitian."""
    if not at.has(POSITIVE):
        return at.product(*factors, scale=-1)
    half = at.product(*factors, scale=-0.5)
    return half + at.xp.adjoint(half)


def _solve_forward(at: Point, da: Array, db: Array) -> Arrays:
    sides = db - at.product(_as_read(at, da), at.results[0])
    return (at.run("solve", at.operands[0], sides, flags=at.request.flags),)


def _solve_backward(at: Point, g: Array) -> Arrays:
    xp, a = at.xp, at.operands[0]
    gb = at.run("solve", a if at.has(POSITIVE) else xp.adjoint(a), g, flags=at.request.flags)
    x, gb = _spared(at, at.results[0], g, gb)
    return _negated_product(at, gb, xp.adjoint(x)) if at.wanted[0] else None, gb


def _inv_forward(at: Point, da: Array) -> Arrays:
    return (at.product(at.results[0], _as_read(at, da), at.results[0], scale=-1),)


def _inv_backward(at: Point, g: Array) -> Arrays:
    turned = at.xp.adjoint(at.spare(at.results[0]))
    return (_negated_product(at, turned, g, turned),)


def _triangle(at: Point, x: Array) -> Array:
    skipped = int(at.has(UNIT_DIAGONAL))
    return at.xp.triu(x, skipped) if at.has(UPPER) else at.xp.tril(x, -skipped)


def _triangular_forward(at: Point, da: Array, db: Array) -> Arrays:
    da, x = _triangle(at, da), at.results[0]
    sides = db - (at.product(x, da) if at.has(RIGHT) else at.product(da, x))
    return (at.run("solve_triangular", at.operands[0], sides, flags=at.request.flags),)


def _triangular_backward(at: Point, g: Array) -> Arrays:
    xp, x, g = at.xp, at.results[0], at.without_padding(g, "kn" if at.has(RIGHT) else "nk")
    gb = at.run("solve_triangular", xp.adjoint(at.operands[0]), g, flags=at.request.flags ^ UPPER)
    if at.has(RIGHT):
        x, gb = (part.mT for part in _spared(at, x.mT, g.mT, gb.mT))
        factors = xp.adjoint(x), gb
    else:
        x, gb = _spared(at, x, g, gb)
        factors = gb, xp.adjoint(x)
    if not at.wanted[0]:
        return None, gb
    ga = at.product(*factors, scale=-1)
    if at.sizes is None:
        return _triangle(at, ga), gb
    # One pass for the triangle and the padding.
    return xp.where(at.inside(ga, "nn") & _triangle(at, xp.offsets(ga) < ga.shape[-1]), ga, 0), gb


def _cholesky_solve_forward(at: Point, d_factor: Array, db: Array) -> Arrays:
    # dx = L⁻ᴴ (L⁻¹ (db - dL L⁻¹ b) - dLᴴ x), since Lᴴ x = L⁻¹ b. So only solves read the factor.
    xp, lower, d_lower = at.xp, as_lower(at, at.operands[0]), at.xp.tril(as_lower(at, d_factor))
    b, x = at.operands[1], at.results[0]
    halfway = at.run("solve_triangular", lower, xp.broadcast_to(b, x.shape))
    inner = at.run("solve_triangular", lower, db - at.product(d_lower, halfway))
    sides = inner - at.product(xp.adjoint(d_lower), x)
    return (at.run("solve_triangular", xp.adjoint(lower), sides, flags=UPPER),)


def _cholesky_solve_backward(at: Point, g: Array) -> Arrays:
    # L̄ = -tril(x (L⁻¹ g)ᴴ + b̄ (L⁻¹ b)ᴴ)
    xp, (factor, b), (x,) = at.xp, at.operands, at.results
    if not at.wanted[0]:
        return None, _spared(at, x, g, at.run("cholesky_solve", factor, g, flags=at.request.flags))[1]
    lower, masked = as_lower(at, factor), masked_columns(at, x, g)
    halfway = at.run("solve_triangular", lower, xp.join((g, b)))
    halfway = xp.where(xp.join((masked, masked)), 0, halfway)
    gb = at.run("solve_triangular", xp.adjoint(lower), xp.cut(halfway, g.shape[-1])[0], flags=UPPER)
    x, gb = xp.where(masked, 0, x), xp.where(masked, 0, gb)
    return as_lower(at, xp.tril(at.product(xp.join((x, gb)), xp.adjoint(halfway), scale=-1))), gb


def _cholesky_inverse_forward(at: Point, d_factor: Array) -> Arrays:
    # dX = T + Tᴴ with T = -X dL L⁻¹
    xp, lower = at.xp, as_lower(at, at.operands[0])
    product = at.product(at.results[0], xp.tril(as_lower(at, d_factor)), scale=-1)
    half = at.run("solve_triangular", lower, product, flags=RIGHT)
    return (half + xp.adjoint(half),)


def _cholesky_inverse_backward(at: Point, g: Array) -> Arrays:
    xp, lower = at.xp, as_lower(at, at.operands[0])
    product = at.product(at.spare(at.results[0]), g + xp.adjoint(g), scale=-1)
    whole = at.run("solve_triangular", xp.adjoint(lower), product, flags=UPPER | RIGHT)
    return (as_lower(at, xp.tril(at.spare(whole))),)


def _lu_solve_forward(at: Point, d_lu: Array, _: None, db: Array) -> Arrays:
    # dA = Pᵀ (dL U + L dU)
    xp, (lu, pivots, _b) = at.xp, at.operands
    lower, upper = split_lu(at, lu)
    da = permute(at, pivots, at.product(xp.tril(d_lu, -1), upper) + at.product(lower, xp.triu(d_lu)), ADJOINT)
    sides = db - at.product(xp.adjoint(da) if at.has(ADJOINT) else da, at.results[0])
    return (at.run("lu_solve", lu, pivots, sides, flags=at.request.flags),)


def _lu_solve_backward(at: Point, g: Array) -> Arrays:
    xp, (lu, pivots, _b) = at.xp, at.operands
    gb = at.run("lu_solve", lu, pivots, g, flags=at.request.flags ^ ADJOINT)
    x, gb = _spared(at, at.results[0], g, gb)
    if not at.wanted[0]:
        return None, None, gb
    left, right = (x, gb) if at.has(ADJOINT) else (gb, x)
    moved = at.product(permute(at, pivots, left), xp.adjoint(right), scale=-1)
    lower, upper = map(xp.adjoint, split_lu(at, lu))
    g_lu = xp.where(xp.offsets(lu) < 0, at.product(moved, upper), at.product(lower, moved))
    is_spared = xp.isnan(at.results[0][..., :1, :1]).any((-2, -1)) & at.is_masked
    return xp.where(is_spared[..., None, None], 0, g_lu), None, gb


SOLVE = Rule(_solve_forward, _solve_backward, operands=(0,), results=(0,))
INV = Rule(_inv_forward, _inv_backward, results=(0,))
TRIANGULAR = Rule(_triangular_forward, _triangular_backward, operands=(0,), results=(0,), minds_sizes=True)
CHOLESKY_SOLVE = Rule(_cholesky_solve_forward, _cholesky_solve_backward, operands=(0, 1), results=(0,))
CHOLESKY_INVERSE = Rule(_cholesky_inverse_forward, _cholesky_inverse_backward, operands=(0,), results=(0,))
LU_SOLVE = Rule(_lu_solve_forward, _lu_solve_backward, operands=(0, 1), results=(0,))
