"""What the benchmark needs from a library."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from ..._tools.batches import Arrays, DeviceArrays, Repeated, tile
from ...device_array import synchronize
from ...trials import Array
from ...trials._trial import Recipe


class Bound:
    """A call with its inputs in place. `restore` undoes what an in-place routine did to them."""

    def __init__(self, run: Callable[[], Any], restore: Callable[[], None] = lambda: None) -> None:
        self.run = Repeated(run)
        self.restore = restore


class Peer(ABC):
    library: Any = None

    def __init__(self, device: str) -> None:
        self.on_gpu = device == "gpu"

    @abstractmethod
    def bind(self, recipe: Recipe, samples: Sequence[Array], batch: int, layout: str) -> Bound: ...

    @abstractmethod
    def download(self, array: Any, entries: range) -> Array: ...

    def synchronize(self) -> None:  # noqa: B027
        """Waits for the device."""

    def release_memory(self) -> None:  # noqa: B027
        """The peers take turns on one device, so none may keep a pool."""


class StridedPeer(Peer, Arrays):
    def bind(self, recipe: Recipe, samples: Sequence[Array], batch: int, layout: str) -> Bound:
        operands = [tile(self, sample, batch, layout) for sample in samples]
        run = self.wrap(functools.partial(recipe.run, self.library))
        return Bound(lambda: run(*operands))

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


class OnDeviceArrays(DeviceArrays, StridedPeer):
    def synchronize(self) -> None:
        synchronize()

    def release_memory(self) -> None:
        synchronize()  # which is when our pool shrinks
