"""What a rule is, and the point at which it differentiates.

A rule has two maps. `forward` takes a tangent for each operand to one for each result. `backward` is its
adjoint under Re tr(xᴴ y), as in PyTorch; a cotangent that the loss does not use is None. Both may return
None for zero, and neither need mind broadcasting, types or the padding of `sizes=`.
"""

import functools
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ..._core import DOUBLE_PRECISION
from ..namespace import Array, Arrays, Namespace, Request


class Rule(NamedTuple):
    forward: Callable[..., Arrays]
    backward: Callable[..., Arrays]
    # The numbers of those that it reads. No others are kept, so they may be freed or changed in place.
    operands: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    minds_sizes: bool = False  # in `backward`, which spares passes over its arrays


@dataclass
class Point:
    xp: Namespace
    request: Request
    operands: Arrays
    results: Arrays
    sizes: Array
    # Only for `backward`: the operands that need a gradient, and the cotangents with their core ranks.
    wanted: tuple[bool, ...] = ()
    cotangents: tuple[tuple[Array, int], ...] = ()

    def has(self, flag: int) -> bool:
        return bool(self.request.flags & flag)

    def run(self, key: str, *operands: Array, flags: int = 0, alpha: complex = 1) -> Array:
        """Another operation's results, or its only one, with the same sizes."""
        request = Request(key, flags | self.request.flags & DOUBLE_PRECISION, alpha)
        *results, _status = self.xp.run(request, operands, self.sizes)
        return results[0] if len(results) == 1 else results

    def product(self, *factors: Array, scale: complex = 1) -> Array:
        """From left to right, in our own kernels, which neither autocast nor TF32 makes less exact."""
        result, *rest = factors
        for factor in rest:
            request = Request("gemm", self.request.flags & DOUBLE_PRECISION, scale)
            (result,), scale = self.xp.run(request, (result, factor), None), 1
        return result

    def inside(self, x: Array, core: str) -> Array:
        """Where x, whose core dimensions have these letters, is not the padding of `sizes=`."""
        limit, inside = self.sizes.reshape((*self.sizes.shape, *[1] * len(core))), True
        for axis in (axis for axis in range(-len(core), 0) if core[axis] == "n"):
            indices = self.xp.indices(x.shape[axis], x).reshape((x.shape[axis], *[1] * (-1 - axis)))
            # A size below zero is a failure, whose NaN must show.
            inside = inside & ((indices < limit) | (limit < 0))
        return inside

    def without_padding(self, x: Array, core: str) -> Array:
        is_padded = self.sizes is not None and x is not None and "n" in core
        return self.xp.where(self.inside(x, core), x, 0) if is_padded else x

    @functools.cached_property
    def is_masked(self) -> Array:
        """For each matrix, whether the loss leaves out all of its results."""
        return functools.reduce(operator.and_, (self.xp.is_zero(*pair) for pair in self.cotangents))

    def finite(self, x: Array) -> Array:
        """An operand. Wherever it is not finite, the NaN that it left in the results is enough."""
        return self.xp.where(self.xp.isfinite(x), x, 0)

    def spare(self, x: Array, rank: int = 2, fill: Array = 0) -> Array:
        """A kernel's result, but `fill` where it failed and the loss is masked, since 0·NaN is NaN.

        A matrix that failed is NaN throughout, so its first entry tells.
        """
        failed = self.xp.isnan(x[(..., *[slice(1)] * rank)] if rank else x)
        return self.xp.where(failed & self.is_masked.reshape((*self.is_masked.shape, *[1] * rank)), fill, x)
