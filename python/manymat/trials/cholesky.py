from typing import Any

import numpy as np

from ._residuals import adjoint, factorisation_ratio
from ._trial import Recipe, Slot, Trial, every_combination, numpy_like, register


def _vendor(gpu: Any, a: Any) -> Any:
    gpu.potrf(a)
    return a


register(
    Trial(
        name="cholesky",
        takes_sizes=True,
        operands=(Slot("nn"),),
        results=(Slot("nn"),),
        sample=lambda draw: [draw.positive_definite()],
        residual=lambda eps, a, factor: factorisation_ratio(eps, a, factor @ adjoint(factor)),
        flops=lambda shape: shape.n**3 / 3,
        variants=every_combination(upper=[True]),
        from_upper=lambda factor: (adjoint(factor),),
        peers={
            **numpy_like(lambda lib, a: lib.numpy.linalg.cholesky(a)),
            "jax": Recipe(lambda lib, a: lib.lax.linalg.cholesky(a, symmetrize_input=False)),
            "torch": Recipe(lambda torch, a: torch.linalg.cholesky_ex(a).L),
            "vendor": Recipe(_vendor, finish=lambda factor: (np.tril(factor),)),
        },
    )
)
