"""What the trials of matrix functions share. Their references are in double precision."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._residuals import adjoint, norm
from ._trial import Array, Draw, Recipe, Slot, Trial, numpy_like, register


def in_double(a: Array) -> Array:
    return a.astype(np.complex128 if a.dtype.kind == "c" else np.float64)


def error_ratio(eps: float, x: Array, exact: Array) -> Array:
    return np.asarray(norm(x - exact) / (x.shape[-1] * norm(exact) * eps))


def register_hermitian(
    name: str,
    function: Callable[[Any, Any], Any],
    threshold: float,
    sample: Callable[[Draw], Array] = Draw.positive_definite,
    options: Mapping[str, Any] | None = None,
) -> None:
    """`function` takes an array library and the eigenvalues. No peer has these, so each goes by its eigh."""

    def by_eigh(library: Any, a: Any) -> Any:
        values, vectors = library.linalg.eigh(a)
        return (vectors * function(library, values)[:, None, :]) @ adjoint(vectors)

    register(
        Trial(
            name=name,
            options=options or {},
            operands=(Slot("nn"),),
            results=(Slot("nn"),),
            sample=lambda draw: [sample(draw)],
            residual=lambda eps, a, x: error_ratio(eps, x, by_eigh(np, in_double(a))),
            threshold=threshold,
            flops=lambda shape: 10 * shape.n**3,
            peers={**numpy_like(lambda lib, a: by_eigh(lib.numpy, a)), "torch": Recipe(by_eigh)},
        )
    )
