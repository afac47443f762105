from typing import Any

import numpy as np

from ._residuals import adjoint, is_possible_rank, norm
from ._trial import Array, Recipe, Shape, Slot, Trial, numpy_like, register


def _residual(eps: float, a: Array, b: Array, x: Array, rank: Array) -> Array:
    scale = norm(a) * (norm(b) + norm(a) * norm(x)) * max(*a.shape[1:], b.shape[2]) * eps
    ratio = norm(adjoint(b - a @ x) @ a) / scale
    return np.asarray(np.where(is_possible_rank(eps, a, rank), ratio, np.inf))


def _with_full_rank(a: Array, x: Array) -> tuple[Array, ...]:
    return x[:, : a.shape[2]], np.full(len(x), min(a.shape[1:]))


def _flops(shape: Shape) -> float:
    long, short = max(shape.m, shape.n), min(shape.m, shape.n)
    return 2 * short**2 * (long - short / 3) + 4 * long * short * shape.k


def _raw(gpu: Any, a: Any, b: Any) -> Any:
    gpu.gels(a, b)
    return a, b


register(
    Trial(
        name="lstsq",
        operands=(Slot("mn"), Slot("mk")),
        results=(Slot("nk"), Slot("", "index")),
        default_m=lambda n: 2 * n,
        sample=lambda draw: [draw.normal("mn"), draw.normal("mk")],
        residual=_residual,
        flops=_flops,
        peers={
            # These take one matrix at a time in lstsq, so their users go by the pseudo-inverse.
            **numpy_like(lambda lib, a, b: (a, lib.numpy.linalg.pinv(a) @ b), _with_full_rank),
            "torch": Recipe(lambda torch, a, b: (a, torch.linalg.lstsq(a, b).solution), _with_full_rank),
            "vendor": Recipe(_raw, _with_full_rank, lambda shape: shape.m >= shape.n),
        },
    )
)
