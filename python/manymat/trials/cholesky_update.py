from typing import Any

from ._residuals import adjoint, factorisation_ratio
from ._trial import Recipe, Slot, Trial, every_combination, numpy_like, register


def _updated(factor: Any, v: Any) -> Any:
    return factor @ adjoint(factor) + v @ adjoint(v)


register(
    Trial(
        name="cholesky_update",
        operands=(Slot("nn"), Slot("nk")),
        results=(Slot("nn"),),
        sample=lambda draw: [draw.lower_triangular(), draw.normal("nk")],
        residual=lambda eps, factor, v, new: factorisation_ratio(
            eps, _updated(factor, v), new @ adjoint(new)
        ),
        flops=lambda shape: shape.n**2 * (2 * shape.k + 1),
        variants=every_combination(upper=[True]),
        from_upper=lambda factor: (adjoint(factor),),
        # No peer has an update, so each factorises again.
        peers={
            **numpy_like(lambda lib, factor, v: lib.numpy.linalg.cholesky(_updated(factor, v))),
            "torch": Recipe(lambda torch, factor, v: torch.linalg.cholesky_ex(_updated(factor, v)).L),
        },
    )
)
