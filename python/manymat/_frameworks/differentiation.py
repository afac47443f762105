"""Applies an operation's rule, and does for every rule what is the same in all."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .namespace import Array, Arrays, Namespace, Request
from .rules.point import Point, Rule
from .table import ROWS, Shape, cores


class Outline(NamedTuple):
    shape: Shape
    dtype: Any


@dataclass(frozen=True)
class Derivative:
    """Of one call. Its arrays come apart, as `kept`, since each framework stores them in its own way."""

    xp: Namespace
    request: Request
    operands: tuple[Outline, ...]
    results: tuple[Outline, ...]

    @classmethod
    def of(
        cls, xp: Namespace, request: Request, operands: Arrays, results: Arrays, sizes: Array
    ) -> tuple["Derivative", Arrays]:
        """With the arrays to keep. Those that the rule does not read are None."""
        rule, results = _rule(request), results[: len(cores(request)[1])]
        kept = [x if number in rule.operands else None for number, x in enumerate(operands)]
        kept += [x if number in rule.results else None for number, x in enumerate(results)]
        return cls(xp, request, _outlines(operands), _outlines(results)), (*kept, sizes)

    def forward(self, kept: Arrays, tangents: Arrays) -> Arrays:
        """None stands for zero among the results, and for the tangent of integers on either side."""
        point = self._point(kept)
        given = _without_padding(point, tangents, cores(self.request)[0])
        found = _rule(self.request).forward(point, *given)
        found = _without_padding(point, found, cores(self.request)[1])
        return [
            None if x is None else self.xp.broadcast_to(self.xp.cast(x, dtype), shape)
            for x, (shape, dtype) in zip(found, self.results, strict=True)
        ]

    def backward(self, kept: Arrays, cotangents: Arrays, wanted: Sequence[bool]) -> Arrays:
        operand_cores, result_cores = cores(self.request)
        point, rule, given = self._point(kept), _rule(self.request), cotangents[: len(self.results)]
        if not rule.minds_sizes:
            given = _without_padding(point, given, result_cores)
        point.wanted = tuple(wanted)
        point.cotangents = tuple(
            (g, len(core)) for g, core in zip(given, result_cores, strict=True) if g is not None
        )
        if not point.cotangents:
            return [None] * len(self.operands)
        found = rule.backward(point, *given)
        found = [g if is_wanted else None for g, is_wanted in zip(found, wanted, strict=True)]
        if not rule.minds_sizes:
            found = [*_without_padding(point, found, operand_cores)]
        return [
            None if g is None else self._reduced(g, *like)
            for g, like in zip(found, self.operands, strict=True)
        ]

    def _point(self, kept: Arrays) -> Point:
        count = len(self.operands)
        return Point(self.xp, self.request, kept[:count], kept[count:-1], kept[-1])

    def _reduced(self, gradient: Array, shape: Shape, dtype: Any) -> Array:
        """Summed over the axes along which its operand was broadcast."""
        extra = gradient.ndim - len(shape)
        repeated = [
            extra + axis for axis, extent in enumerate(shape) if extent != gradient.shape[extra + axis]
        ]
        if axes := (*range(extra), *repeated):
            gradient = gradient.sum(axes).reshape(shape)
        return self.xp.cast(gradient if self.xp.is_complex(dtype) else gradient.real, dtype)


def _without_padding(at: Point, arrays: Arrays, letters: Sequence[str]) -> Arrays:
    return [at.without_padding(x, core) for x, core in zip(arrays, letters, strict=False)]


def _outlines(arrays: Arrays) -> tuple[Outline, ...]:
    return tuple(Outline(tuple(x.shape), x.dtype) for x in arrays)


def _rule(request: Request) -> Rule:
    return ROWS[request.key].rule or Rule(lambda at, *tangents: [None], lambda at, *cotangents: [None])
