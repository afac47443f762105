"""Large batches made on the device from a few samples, and the check of their results."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from ..device_array import DeviceArray
from ..trials import Array, Shape, Trial
from ..trials._trial import Slot

LAYOUTS = ("plain", "transposed", "sliced", "batch-fastest", "broadcast", "upper")

_INPUT_BYTES = {"gpu": 256 << 20, "cpu": 32 << 20}
_MOST_MATRICES = 1 << 22

# The copy kernel is compiled for each matrix shape, so tiling copies everything as matrices of one shape.
_PIECE, _PIECE_STRIDES, _PIECE_LENGTH = (4, 4), (16, 4, 1), 16


def full_batch(trial: Trial, shape: Shape, dtype: str, device: str = "gpu") -> int:
    """Enough matrices to fill the device and overflow its caches."""
    largest = max(slot.bytes(shape, dtype) for slot in trial.operands + trial.results)
    return max(8, min(_MOST_MATRICES, _INPUT_BYTES[device] // largest))


def placeholders(
    slots: Sequence[Slot], shape: Shape, dtype: str, batch: int, arch: int | None = None
) -> list[DeviceArray]:
    return [DeviceArray.placeholder((batch, *slot.extents(shape)), slot.dtype(dtype), arch) for slot in slots]


class Arrays(Protocol):
    """The little that tiling needs from an array library. Strides count elements."""

    def upload(self, array: Array) -> Any: ...
    def strided(self, array: Any, extents: Sequence[int], strides: Sequence[int]) -> Any: ...
    def packed(self, array: Any) -> Any: ...
    def download(self, array: Any, entries: range) -> Array: ...


class DeviceArrays:
    def upload(self, array: Array) -> DeviceArray:
        return DeviceArray.from_numpy(array)

    def strided(self, array: DeviceArray, extents: Sequence[int], strides: Sequence[int]) -> DeviceArray:
        return array.view(tuple(extents), tuple(stride * array.dtype.itemsize for stride in strides), 0)

    def packed(self, array: DeviceArray) -> DeviceArray:
        return array.copy()

    def download(self, array: DeviceArray, entries: range) -> Array:
        """Fetches each entry's span of memory as it lies, which needs no kernel."""
        extents, strides, itemsize = array.shape[1:], array.strides[1:], array.dtype.itemsize
        span = (
            1
            + sum((extent - 1) * stride for extent, stride in zip(extents, strides, strict=True)) // itemsize
        )
        spans = [array.view((span,), (itemsize,), entry * array.strides[0]).to_numpy() for entry in entries]
        return np.stack([np.ndarray(extents, array.dtype, memory, 0, strides) for memory in spans])


def _packed_strides(extents: Sequence[int]) -> list[int]:
    return [math.prod(extents[axis + 1 :]) for axis in range(len(extents))]


def _repeat_rows(arrays: Arrays, rows: Array, length: int) -> tuple[Any, int]:
    """Each row repeated on the device to at least `length` elements, and the length that the rows got."""
    rows = np.tile(rows, _PIECE_LENGTH // math.gcd(_PIECE_LENGTH, rows.shape[1]))
    count, period = rows.shape
    repeats = -(-length // period)
    extents = count, repeats, period // _PIECE_LENGTH, *_PIECE
    view = arrays.strided(arrays.upload(np.ascontiguousarray(rows)), extents, (period, 0, *_PIECE_STRIDES))
    return arrays.packed(view), repeats * period


def as_pieces(array: DeviceArray) -> DeviceArray:
    """The memory of a packed array, in the shape that the tiling's copy kernel takes."""
    return DeviceArrays().strided(array, (math.prod(array.shape) // _PIECE_LENGTH, *_PIECE), _PIECE_STRIDES)


def tile(arrays: Arrays, samples: Array, batch: int, layout: str = "plain") -> Any:
    """A batch whose entry i is sample i modulo their number."""
    samples = samples[:batch]
    count, *extents = samples.shape
    if layout == "broadcast" and count == 1:
        return arrays.strided(arrays.upload(samples), (batch, *extents), [0, *_packed_strides(extents)])
    if layout == "batch-fastest":
        tiled, length = _repeat_rows(arrays, samples.reshape(count, -1).T, batch)
        strides = [1, *(stride * length for stride in _packed_strides(extents))]
        return arrays.strided(tiled, (batch, *extents), strides)

    transposed = layout == "transposed" and len(extents) == 2
    if transposed:
        samples = samples.swapaxes(1, 2)
    elif layout == "sliced":
        samples = np.pad(samples, [(0, 0)] + [(0, 1)] * len(extents))
    strides = _packed_strides(samples.shape)
    tiled, _ = _repeat_rows(arrays, samples.reshape(1, -1), batch * strides[0])
    if transposed:
        strides[1:] = strides[:0:-1]
    return arrays.strided(tiled, (batch, *extents), strides)


def checked_entries(batch: int, shape: Shape) -> range:
    """A few entries spread over the batch. The last is among them, since batch limits strike there."""
    count = min(batch, 16 if max(shape) <= 32 else 3 if shape.n <= 1024 else 1)
    step = (batch - 1) // max(1, count - 1)
    step = max(1, step - 1 + step % 2)  # odd, so that they lie at different places in their blocks
    return range(batch - 1 - step * (count - 1), batch, step)


def samples_at(samples: Sequence[Array], entries: range, shift: int = 0) -> list[Array]:
    return [sample[(np.array(entries) + shift) % len(sample)] for sample in samples]


class Repeated:
    """A call that holds on to its results until just before it is made again.

    A memory pool gives its unused memory back at every synchronisation, and fetching it again
    takes longer than most kernels run.
    """

    def __init__(self, call: Callable[[], Any]) -> None:
        self._call = call
        self._results: Any = None

    def drop_results(self) -> None:
        self._results = None

    def __call__(self) -> Any:
        self.drop_results()
        self._results = self._call()
        return self._results


def as_tuple(results: Any) -> tuple[Any, ...]:
    return tuple(results) if isinstance(results, tuple | list) else (results,)
