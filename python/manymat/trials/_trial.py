"""The description of one operation: its arrays, sample inputs, residual, cost and peers."""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import manymat

from ._dtypes import FULL_DTYPES, is_complex, numpy_dtype, real_part, unit_roundoff

Array = NDArray[Any]

# Tiling repeats the samples with this period. Primes, so that it never matches a block or a SIMD group.
_MANY_SAMPLES, _FEW_SAMPLES, _LARGE_SAMPLES = 251, 13, 2


class Shape(NamedTuple):
    """An m x n matrix with k right-hand sides. Square operations have m = n."""

    m: int
    n: int
    k: int


@dataclass(frozen=True)
class Slot:
    """An operand or a result. `axes` has a letter per axis: m, n, k, or p for min(m, n)."""

    axes: str
    entries: Literal["scalar", "real", "complex", "index"] = "scalar"

    def extents(self, shape: Shape) -> tuple[int, ...]:
        lengths = {**shape._asdict(), "p": min(shape.m, shape.n)}
        return tuple(lengths[axis] for axis in self.axes)

    def dtype(self, dtype: str) -> np.dtype[Any]:
        real = real_part(dtype)
        as_complex = "complex128" if real == "float64" else "complex64"
        return numpy_dtype(
            {"scalar": dtype, "real": real, "complex": as_complex, "index": "int32"}[self.entries]
        )

    def bytes(self, shape: Shape, dtype: str) -> int:
        return math.prod(self.extents(shape)) * self.dtype(dtype).itemsize


@dataclass(frozen=True)
class Variant:
    """Another way to call the function, which may need kernels of its own."""

    options: Mapping[str, Any]
    operands: tuple[Slot, ...] | None = None  # where they differ from the trial's, as with results
    results: tuple[Slot, ...] | None = None


def every_combination(
    operands: tuple[Slot, ...] | None = None, results: tuple[Slot, ...] | None = None, **values: Sequence[Any]
) -> list[Variant]:
    combinations = itertools.product(*values.values())
    return [Variant(dict(zip(values, chosen, strict=True)), operands, results) for chosen in combinations]


@dataclass(frozen=True)
class Recipe:
    """How a peer does the operation.

    `run(library, *operands)` is timed; see `manymat.bench.peers` for each peer's `library`.
    `finish(*results)` turns its results into manymat's conventions, on the host and off the clock.
    """

    run: Callable[..., Any]
    finish: Callable[..., tuple[Array, ...]] = lambda *results: results
    applies: Callable[[Shape], bool] = lambda shape: True


def numpy_like(
    run: Callable[..., Any], finish: Callable[..., tuple[Array, ...]] = Recipe.finish
) -> dict[str, Recipe]:
    """One recipe for the peers that share NumPy's interface."""
    return dict.fromkeys(("numpy", "cupy", "jax"), Recipe(run, finish))


class Draw:
    """Seeded random matrices in double precision, real or complex as the type under trial is."""

    def __init__(self, shape: Shape, dtype: str) -> None:
        self.shape = shape
        self._complex = is_complex(dtype)
        self._count = _MANY_SAMPLES if shape.n * max(shape) <= 1024 else _FEW_SAMPLES
        if shape.n >= 1024:
            self._count = _LARGE_SAMPLES
        self._random = np.random.default_rng(0)

    def normal(self, axes: str) -> Array:
        extents = (self._count, *Slot(axes).extents(self.shape))
        real = self._random.standard_normal(extents)
        return (real + 1j * self._random.standard_normal(extents)) / math.sqrt(2) if self._complex else real

    def hermitian(self) -> Array:
        a = self.normal("nn")
        return np.asarray(a + a.conj().swapaxes(1, 2))

    def positive_definite(self) -> Array:
        n = self.shape.n
        return np.asarray(self.hermitian() / 2 + (2 * math.sqrt(n) + 8) * np.eye(n))

    def lower_triangular(self) -> Array:
        n = self.shape.n
        return np.asarray(np.tril(self.normal("nn"), -1) / n + np.eye(n))


@dataclass(frozen=True, kw_only=True)
class Trial:
    name: str
    function_name: str = ""  # when it is not `name`
    options: Mapping[str, Any] = field(default_factory=dict)
    dtypes: tuple[str, ...] = FULL_DTYPES
    takes_errors: bool = True
    takes_sizes: bool = False

    operands: tuple[Slot, ...]
    results: tuple[Slot, ...]
    default_m: Callable[[int], int] = lambda n: n
    default_k: Callable[[int], int] = lambda n: 1
    sample: Callable[[Draw], Sequence[Array]]

    # (eps, *operands, *results) -> a ratio for each matrix, which must be below the threshold.
    residual: Callable[..., Array]
    threshold: float = 30
    flops: Callable[[Shape], float]  # for a real type

    variants: Sequence[Variant] = ()
    # The same problem stated by its upper triangle, and that call's results in the usual form.
    to_upper: Callable[..., tuple[Array, ...]] = lambda a, *others: (a.conj().swapaxes(1, 2), *others)
    from_upper: Callable[..., tuple[Array, ...]] = lambda *results: results
    also_tuned: Callable[[int], Sequence[Shape]] = lambda n: ()
    peers: Mapping[str, Recipe]

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(manymat, self.function_name or self.name)
        return function

    @property
    def call_options(self) -> dict[str, Any]:
        """With these the host does not wait for the GPU."""
        return {**self.options, **({"errors": "nan"} if self.takes_errors else {})}

    @property
    def takes_upper(self) -> bool:
        return any("upper" in variant.options for variant in self.variants)

    def has_axis(self, axis: str) -> bool:
        return any(axis in slot.axes for slot in self.operands)

    def shape(self, n: int, rows: int | None = None, rhs: int | None = None) -> Shape:
        """`rows` and `rhs` count only where the operation has such an axis."""
        m = (rows or self.default_m(n)) if self.has_axis("m") else n
        k = (rhs or self.default_k(n)) if self.has_axis("k") else 0
        return Shape(m, n, k)

    def samples(self, shape: Shape, dtype: str) -> list[Array]:
        """A few distinct problems, the same every time, to be tiled into a batch."""
        drawn = zip(self.sample(Draw(shape, dtype)), self.operands, strict=True)
        return [np.ascontiguousarray(array, slot.dtype(dtype)) for array, slot in drawn]

    def worst_ratio(self, dtype: str, operands: Sequence[Array], results: Sequence[Array]) -> float:
        """NaN, which passes no threshold, if any result is NaN."""
        arrays = [_widened(array, dtype) for array in (*operands, *results)]
        with np.errstate(all="ignore"):
            return float(np.max(self.residual(unit_roundoff(dtype), *arrays)))

    def bytes_moved(self, shape: Shape, dtype: str) -> int:
        return sum(slot.bytes(shape, dtype) for slot in self.operands + self.results)

    def real_flops(self, shape: Shape, dtype: str) -> float:
        return self.flops(shape) * (4 if is_complex(dtype) else 1)


def _widened(array: Array, dtype: str) -> Array:
    if array.dtype.kind == "i":
        return array
    # Long double has no BLAS behind it, so larger matrices use double, which adds about 1 to a ratio.
    extended = real_part(dtype) == "float64" and math.prod(array.shape[1:]) <= 256
    if array.dtype.kind == "c":
        return array.astype(np.clongdouble if extended else np.complex128)
    return array.astype(np.longdouble if extended else np.float64)


REGISTRY: dict[str, Trial] = {}


def register(trial: Trial) -> None:
    REGISTRY[trial.name] = trial
