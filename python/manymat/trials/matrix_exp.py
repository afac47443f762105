import math

import numpy as np

from ._functions import error_ratio, in_double
from ._residuals import norm
from ._trial import Array, Recipe, Slot, Trial, register

_SCIPY = Recipe(lambda lib, a: lib.scipy.expm(a))


def _residual(eps: float, a: Array, x: Array) -> Array:
    # The samples' eigenvalues are within a few units of zero, where the series itself is accurate.
    a, identity = in_double(a), np.eye(a.shape[-1])
    exact = identity
    for order in range(40, 0, -1):
        exact = identity + a @ exact / order
    return np.asarray(error_ratio(eps, x, exact) / np.maximum(norm(a), 1))


register(
    Trial(
        name="matrix_exp",
        operands=(Slot("nn"),),
        results=(Slot("nn"),),
        sample=lambda draw: [draw.normal("nn") / math.sqrt(draw.shape.n)],
        residual=_residual,
        threshold=1000,
        flops=lambda shape: 12 * shape.n**3,
        peers={"numpy": _SCIPY, "jax": _SCIPY, "torch": Recipe(lambda torch, a: torch.linalg.matrix_exp(a))},
    )
)
