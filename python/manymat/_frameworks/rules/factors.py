"""Cholesky, LU and QR."""

from ..._core import ADJOINT, DOWNDATE, RIGHT, UNIT_DIAGONAL, UPPER
from ..namespace import Array, Arrays
from .point import Point, Rule
from .vectors import null_gradient, null_tangent

_LARGEST_FUSED = 64


def as_lower(at: Point, x: Array) -> Array:
    """An upper factor is the adjoint of the lower, and the other way round."""
    return at.xp.adjoint(x) if at.has(UPPER) else x


def _whitened(at: Point, lower: Array, x: Array) -> Array:
    """L⁻¹ X L⁻ᴴ, of X's Hermitian part."""
    half = at.run("solve_triangular", lower, at.xp.hermitian_part(x))
    return at.run("solve_triangular", at.xp.adjoint(lower), half, flags=UPPER | RIGHT)


def _lower_half(at: Point, hermitian: Array) -> Array:
    return at.xp.with_diagonal(at.xp.tril(hermitian), at.xp.diagonal_of(hermitian).real * 0.5)


def _from_lower(at: Point, x: Array) -> Array:
    """The Hermitian matrix that has this lower triangle."""
    xp = at.xp
    whole = xp.where(xp.offsets(x) <= 0, x, xp.adjoint(x))
    return xp.with_diagonal(whole, xp.diagonal_of(x).real) if xp.is_complex(x.dtype) else whole


def _between_inverses(at: Point, lower: Array, middle: Array) -> Array:
    """L⁻ᴴ M L⁻¹."""
    half = at.run("solve_triangular", at.xp.adjoint(lower), middle, flags=UPPER)
    return at.run("solve_triangular", lower, half, flags=RIGHT)


def _spared_factor(at: Point, lower: Array, g: Array) -> Array:
    """The identity where the factor failed and the loss leaves it out."""
    xp = at.xp
    is_spared = xp.isnan(lower[..., :1, :1]) & xp.is_zero(g, 2)[..., None, None]
    return xp.where(is_spared, xp.identity(lower.shape[-1], lower), lower)


def _cholesky_forward(at: Point, da: Array) -> Arrays:
    # dL = L Φ(L⁻¹ dA L⁻ᴴ), where Φ keeps the lower triangle and halves the diagonal.
    lower = as_lower(at, at.results[0])
    return (as_lower(at, at.xp.tril(at.product(lower, _lower_half(at, _whitened(at, lower, da))))),)


def _cholesky_backward(at: Point, g: Array) -> Arrays:
    # B = L⁻ᴴ M L⁻¹, where M is Hermitian and has the lower triangle of Lᴴ G / 2.
    lower, g = as_lower(at, at.results[0]), as_lower(at, g)
    if lower.shape[-1] <= _LARGEST_FUSED:
        return (at.run("cholesky_gradient", lower, g),)
    g = at.xp.tril(at.without_padding(g, "nn"))
    lower = _spared_factor(at, lower, g)
    middle = _from_lower(at, at.product(at.xp.adjoint(lower), g, scale=0.5))
    return (at.without_padding(_between_inverses(at, lower, middle), "nn"),)


def _gradient_operands(at: Point) -> tuple[Array, Array]:
    g = at.xp.tril(at.without_padding(at.operands[1], "nn"))
    return _spared_factor(at, at.operands[0], g), g


def _cholesky_gradient_forward(at: Point, d_lower: Array, dg: Array) -> Arrays:
    # Lᴴ B L = M, so Lᴴ dB L = dM - N - Nᴴ with N = Lᴴ B dL.
    xp, (lower, g) = at.xp, _gradient_operands(at)
    d_lower = xp.where(xp.isnan(d_lower) & ~xp.isnan(lower), 0, xp.tril(d_lower))
    change = at.product(xp.adjoint(lower), xp.tril(dg)) + at.product(xp.adjoint(d_lower), g)
    moved = at.product(xp.adjoint(lower), at.results[0], d_lower)
    return (_between_inverses(at, lower, _from_lower(at, change * 0.5) - moved - xp.adjoint(moved)),)


def _cholesky_gradient_backward(at: Point, h: Array) -> Arrays:
    # With K = L⁻¹ H L⁻ᴴ: L̄ = G Φ(K)ᴴ - 2 B L K and Ḡ = L Φ(K), in their lower triangles.
    xp, (lower, g) = at.xp, _gradient_operands(at)
    whitened = _whitened(at, lower, h)
    half = _lower_half(at, whitened)
    g_lower = at.product(g, xp.adjoint(half)) - at.product(at.results[0], lower, whitened, scale=2)
    return xp.tril(g_lower), xp.tril(at.product(lower, half))


def _update_forward(at: Point, d_factor: Array, dv: Array) -> Arrays:
    # The factor of L Lᴴ ± V Vᴴ, whose change is the Hermitian part of 2 (dL Lᴴ ± dV Vᴴ).
    xp, (factor, v) = at.xp, at.operands
    own = at.product(xp.tril(as_lower(at, d_factor)), xp.adjoint(xp.tril(as_lower(at, factor))), scale=2)
    return _cholesky_forward(at, own + at.product(dv, xp.adjoint(v), scale=-2 if at.has(DOWNDATE) else 2))


def _update_backward(at: Point, g: Array) -> Arrays:
    xp, (factor, v), (whole,) = at.xp, map(at.finite, at.operands), _cholesky_backward(at, g)
    own = xp.tril(at.product(whole, xp.tril(as_lower(at, factor)), scale=2))
    return as_lower(at, own), at.product(whole, v, scale=-2 if at.has(DOWNDATE) else 2)


def split_lu(at: Point, lu: Array) -> tuple[Array, Array]:
    xp, r = at.xp, min(lu.shape[-2:])
    lower, upper = xp.cut(lu, r)[0], xp.cut(lu, r, -2)[0]
    return xp.where(xp.offsets(lower) == 0, 1, xp.tril(lower)), xp.triu(upper)


def permute(at: Point, pivots: Array, x: Array, flags: int = 0) -> Array:
    """P x, or with ADJOINT Pᵀ x: a solve whose factors are both the identity."""
    xp, rows, r = at.xp, x.shape[-2], pivots.shape[-1]
    if rows > r:
        staying = xp.cast(xp.indices(rows, pivots)[None, r:], pivots.dtype)
        pivots = xp.join((pivots[..., None, :], staying))[..., 0, :]
    return at.run("lu_solve", xp.identity(rows, x), pivots, x, flags=flags)


def _lu_forward(at: Point, da: Array) -> Arrays:
    # With F = L₁⁻¹ (P dA)₁₁ U₁⁻¹ for the leading square: dL₁ = L₁ tril(F, -1) and dU₁ = triu(F) U₁.
    xp, (lu, pivots) = at.xp, at.results
    m, n = lu.shape[-2:]
    r = min(m, n)
    square = lu[..., :r, :r]
    lower, upper = split_lu(at, square)
    top, bottom = xp.cut(permute(at, pivots, da), r, -2)
    corner, beside = xp.cut(at.run("solve_triangular", square, top, flags=UNIT_DIAGONAL), r)
    f = at.run("solve_triangular", square, corner, flags=UPPER | RIGHT)
    tangent = at.product(lower, xp.tril(f, -1)) + at.product(xp.triu(f), upper)
    if m > r:
        below = at.run("solve_triangular", square, bottom, flags=UPPER | RIGHT)
        tangent = xp.join((tangent, below - at.product(lu[..., r:, :], xp.triu(f))), -2)
    if n > r:
        tangent = xp.join((tangent, beside - at.product(xp.tril(f, -1), lu[..., r:])))
    return tangent, None


def _lu_backward(at: Point, g: Array, _: None) -> Arrays:
    xp, lu, pivots = at.xp, at.spare(at.results[0]), at.results[1]
    m, n = lu.shape[-2:]
    r = min(m, n)
    (left, beside), (g_left, g_beside) = xp.cut(lu, r), xp.cut(g, r)
    (square, below), (g_square, g_below) = xp.cut(left, r, -2), xp.cut(g_left, r, -2)
    lower, upper = map(xp.adjoint, split_lu(at, square))
    from_lower, from_upper = at.product(lower, g_square), at.product(g_square, upper)
    if m > r:
        from_upper = from_upper - at.product(xp.adjoint(below), g_below)
    if n > r:
        from_lower = from_lower - at.product(g_beside, xp.adjoint(beside))
    turned, gf = xp.adjoint(square), xp.where(xp.offsets(square) < 0, from_lower, from_upper)
    solved = at.spare(at.run("solve_triangular", turned, xp.join((gf, g_below), -2), flags=RIGHT))
    top, bottom = xp.cut(solved, r, -2)
    top = xp.join((top, g_beside)) if n > r else top
    top = at.run("solve_triangular", turned, top, flags=UPPER | UNIT_DIAGONAL)
    return (at.spare(permute(at, pivots, xp.join((top, bottom), -2) if m > r else top, ADJOINT)),)


def _skew(at: Point, x: Array) -> Array:
    """The skew-Hermitian matrix with this strict lower triangle and the imaginary part of this diagonal."""
    below, diagonal = at.xp.tril(x, -1), at.xp.diagonal_of(x)
    return at.xp.with_diagonal(below - at.xp.adjoint(below), diagonal - diagonal.real)


def _qr_tangents(at: Point, q: Array, r: Array, da: Array) -> tuple[Array, Array, Array]:
    # With X = dA₁ R₁⁻¹ and Ω = skew(Qᴴ X): dQ = Q Ω + (I - Q Qᴴ) X and dR = Qᴴ dA - Ω R.
    xp, inner = at.xp, q.shape[-1]
    x = at.run("solve_triangular", r[..., :inner], xp.cut(da, inner)[0], flags=UPPER | RIGHT)
    within = at.product(xp.adjoint(q), x)
    turn = _skew(at, within)
    dr = xp.triu(at.product(xp.adjoint(q), da) - at.product(turn, r))
    return x + at.product(q, turn - within), dr, x


def _qr_gradient(at: Point, q: Array, r: Array, gq: Array, gr: Array) -> Array:
    xp, inner, gr = at.xp, q.shape[-1], at.xp.triu(gr)
    within = at.product(xp.adjoint(q), gq)
    turn = within - at.product(gr, xp.adjoint(r))
    diagonal = xp.diagonal_of(turn)
    folded = xp.with_diagonal(xp.tril(turn - xp.adjoint(turn), -1), diagonal - diagonal.real)
    gx = gq + at.product(q, folded - within)
    first = at.spare(at.run("solve_triangular", xp.adjoint(xp.cut(r, inner)[0]), gx, flags=RIGHT))
    square, beside = xp.cut(at.product(q, gr), inner)
    return xp.join((square + first, beside))


def _is_settled(at: Point, rest: Array) -> bool:
    """Whether A settles the rest of a complete Q, as it does only for one more real column."""
    return bool(rest.shape[-1] == 1) and not at.xp.is_complex(rest.dtype)


def _qr_forward(at: Point, da: Array) -> Arrays:
    xp, (q, r), inner = at.xp, at.results, min(da.shape[-2:])
    thin, rest = xp.cut(q, inner)
    dq, dr, x = _qr_tangents(at, thin, r[..., :inner, :], da)
    if q.shape[-1] == inner:
        return dq, dr
    d_rest = null_tangent(at, thin, rest, x, _is_settled(at, rest))
    return xp.join((dq, d_rest)), xp.join((dr, xp.zeros_like(r[..., inner:, :])), -2)


def _qr_backward(at: Point, gq: Array, gr: Array) -> Arrays:
    xp, (q, r) = at.xp, map(at.spare, at.results)
    inner = min(r.shape[-2:])
    gq, gr = xp.zeros_like(q) if gq is None else gq, xp.zeros_like(r) if gr is None else gr
    (thin, rest), (g_thin, g_rest) = xp.cut(q, inner), xp.cut(gq, inner)
    if q.shape[-1] > inner:
        g_thin = g_thin + null_gradient(at, thin, rest, g_rest, _is_settled(at, rest))
    return (_qr_gradient(at, thin, xp.cut(r, inner, -2)[0], g_thin, xp.cut(gr, inner, -2)[0]),)


def _r_forward(at: Point, da: Array) -> Arrays:
    q, r = at.run("qr", at.operands[0])
    return (_qr_tangents(at, q, r, da)[1],)


def _r_backward(at: Point, gr: Array) -> Arrays:
    q, r = map(at.spare, at.run("qr", at.operands[0]))
    return (_qr_gradient(at, q, r, at.xp.zeros_like(q), gr),)


CHOLESKY = Rule(_cholesky_forward, _cholesky_backward, results=(0,), minds_sizes=True)
CHOLESKY_GRADIENT = Rule(
    _cholesky_gradient_forward, _cholesky_gradient_backward, operands=(0, 1), results=(0,)
)
CHOLESKY_UPDATE = Rule(_update_forward, _update_backward, operands=(0, 1), results=(0,))
LU = Rule(_lu_forward, _lu_backward, results=(0, 1))
QR = Rule(_qr_forward, _qr_backward, results=(0, 1))
R_ALONE = Rule(_r_forward, _r_backward, operands=(0,))
