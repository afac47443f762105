import numpy as np

from ._residuals import norm
from ._trial import Array, Recipe, Slot, Trial, numpy_like, register


def _residual(eps: float, a: Array, values: Array, vectors: Array) -> Array:
    ratio = norm(a @ vectors - vectors * values[:, None, :]) / (a.shape[-1] * norm(a) * 2 * eps)
    has_unit_vectors = (np.abs(np.linalg.norm(vectors, axis=-2) - 1) < 1e-3).all(axis=-1)
    return np.asarray(np.where(has_unit_vectors, ratio, np.inf))


def _values_residual(eps: float, a: Array, values: Array) -> Array:
    # Σ λ = tr A and Σ λ² = tr A² hold for a nearby matrix, however sensitive the eigenvalues are.
    first = np.abs(values.sum(axis=-1) - np.einsum("bii->b", a)) / norm(a)
    second = np.abs((values**2).sum(axis=-1) - np.einsum("bij,bji->b", a, a)) / (2 * norm(a) ** 2)
    return np.asarray(np.maximum(first, second) / (a.shape[-1] * 2 * eps))


register(
    Trial(
        name="eig",
        operands=(Slot("nn"),),
        results=(Slot("n", "complex"), Slot("nn", "complex")),
        sample=lambda draw: [draw.normal("nn")],
        residual=_residual,
        threshold=20,
        flops=lambda shape: 26 * shape.n**3,
        peers={
            **numpy_like(lambda lib, a: lib.numpy.linalg.eig(a)),
            "torch": Recipe(lambda torch, a: torch.linalg.eig(a)),
        },
    )
)
register(
    Trial(
        name="eigvals",
        operands=(Slot("nn"),),
        results=(Slot("n", "complex"),),
        sample=lambda draw: [draw.normal("nn")],
        residual=_values_residual,
        threshold=20,
        flops=lambda shape: 10 * shape.n**3,
        peers={
            **numpy_like(lambda lib, a: lib.numpy.linalg.eigvals(a)),
            "torch": Recipe(lambda torch, a: torch.linalg.eigvals(a)),
        },
    )
)
