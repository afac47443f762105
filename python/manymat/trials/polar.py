from typing import Any

import numpy as np

from ._functions import in_double
from ._residuals import adjoint, factorisation_ratio, norm, orthogonality_ratio
from ._trial import Array, Recipe, Slot, Trial, numpy_like, register
from .svd import reduction_flops


def _residual(eps: float, a: Array, unitary: Array, positive: Array) -> Array:
    upright = unitary if a.shape[1] >= a.shape[2] else adjoint(unitary)
    negative = -np.linalg.eigvalsh(in_double(positive))[:, 0] / (a.shape[-1] * norm(a) * eps)
    ratios = [factorisation_ratio(eps, a, unitary @ positive), orthogonality_ratio(eps, upright), negative]
    return np.asarray(np.max(ratios, axis=0))


def _by_svd(linalg: Any, a: Any) -> Any:
    u, s, vh = linalg.svd(a, full_matrices=False)
    return u @ vh, (adjoint(vh) * s[:, None, :]) @ vh


register(
    Trial(
        name="polar",
        operands=(Slot("mn"),),
        results=(Slot("mn"), Slot("nn")),
        sample=lambda draw: [draw.normal("mn")],
        residual=_residual,
        threshold=200,
        flops=lambda shape: 3 * reduction_flops(shape) + 16 * min(shape.m, shape.n) ** 3,
        peers={
            **numpy_like(lambda lib, a: _by_svd(lib.numpy.linalg, a)),
            "torch": Recipe(lambda torch, a: _by_svd(torch.linalg, a)),
        },
    )
)
