from typing import Any

from ._residuals import solve_ratio
from ._trial import Recipe, Shape, Slot, Trial, every_combination, register

_SCIPY = Recipe(lambda lib, a, b: lib.scipy.solve_triangular(a, b, lower=True, check_finite=False))
_BOTH = (False, True)


def _vendor(gpu: Any, a: Any, b: Any) -> Any:
    gpu.trsm(a, b)
    return b


register(
    Trial(
        name="solve_triangular",
        options={"upper": False},
        takes_sizes=True,
        operands=(Slot("nn"), Slot("nk")),
        results=(Slot("nk"),),
        default_k=lambda n: n,
        sample=lambda draw: [draw.lower_triangular(), draw.normal("nk")],
        residual=solve_ratio,
        flops=lambda shape: shape.n**2 * shape.k,
        variants=[
            *every_combination(upper=_BOTH, unitriangular=_BOTH),
            *every_combination(
                (Slot("nn"), Slot("kn")), (Slot("kn"),), left=[False], upper=_BOTH, unitriangular=_BOTH
            ),
        ],
        to_upper=lambda a, b: (a[:, ::-1, ::-1], b[:, ::-1]),
        from_upper=lambda x: (x[:, ::-1],),
        also_tuned=lambda n: [Shape(n, n, 1)],
        peers={
            "numpy": _SCIPY,
            "jax": _SCIPY,
            "torch": Recipe(lambda torch, a, b: torch.linalg.solve_triangular(a, b, upper=False)),
            "vendor": Recipe(_vendor),
        },
    )
)
