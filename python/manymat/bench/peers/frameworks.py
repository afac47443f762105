"""NumPy, Dask, CuPy, PyTorch and JAX, through their public functions."""

import importlib
import os
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

import manymat

from ..._tools.batches import as_tuple
from ...trials import Array
from ...trials._trial import Recipe
from ._peer import Bound, Peer, StridedPeer

# These libraries are optional, so the type checker is not asked to know them.
_load = importlib.import_module


def _slice(entries: range) -> slice:
    return slice(entries.start, entries.stop, entries.step)


class NumPy(StridedPeer):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.library = SimpleNamespace(numpy=np, scipy=_load("scipy.linalg"))

    def upload(self, array: Array) -> Any:
        return array

    def strided(self, array: Any, extents: Sequence[int], strides: Sequence[int]) -> Any:
        return np.ndarray(extents, array.dtype, array, 0, [stride * array.itemsize for stride in strides])

    def packed(self, array: Any) -> Any:
        return array.copy()

    def download(self, array: Any, entries: range) -> Array:
        return np.asarray(array[_slice(entries)])


class Dask(NumPy):
    """A chunk for each thread."""

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        dask, threads = _load("dask.array"), manymat.get_num_threads()

        def run(*operands: Any) -> Any:
            rows = -(-len(operands[0]) // threads)
            lazy = [dask.from_array(x, (rows, *x.shape[1:]), name=False) for x in operands]
            return dask.compute(*as_tuple(function(*lazy)), num_workers=threads)

        return run


class CuPy(StridedPeer):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self._cupy = _load("cupy")
        self.library = SimpleNamespace(numpy=self._cupy)

    def upload(self, array: Array) -> Any:
        return self._cupy.asarray(array)

    def strided(self, array: Any, extents: Sequence[int], strides: Sequence[int]) -> Any:
        in_bytes = tuple(stride * array.itemsize for stride in strides)
        return self._cupy.ndarray(tuple(extents), array.dtype, array.data, in_bytes)

    def packed(self, array: Any) -> Any:
        return array.copy(order="C")

    def download(self, array: Any, entries: range) -> Array:
        return np.asarray(array[_slice(entries)].get())

    def synchronize(self) -> None:
        self._cupy.cuda.runtime.deviceSynchronize()

    def release_memory(self) -> None:
        self._cupy.get_default_memory_pool().free_all_blocks()


class Torch(StridedPeer):
    def __init__(self, device: str) -> None:
        super().__init__(device)
        self.library = _load("torch")

    def upload(self, array: Array) -> Any:
        torch = self.library
        if array.dtype.name == "bfloat16":
            tensor = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        else:
            tensor = torch.from_numpy(array)
        return tensor.cuda() if self.on_gpu else tensor

    def strided(self, array: Any, extents: Sequence[int], strides: Sequence[int]) -> Any:
        return array.as_strided(tuple(extents), tuple(strides))

    def packed(self, array: Any) -> Any:
        return array.contiguous()

    def download(self, array: Any, entries: range) -> Array:
        tensor = array[_slice(entries)]
        return np.asarray(
            (tensor.float() if tensor.dtype == self.library.bfloat16 else tensor).numpy(force=True)
        )

    def synchronize(self) -> None:
        if self.on_gpu:
            self.library.cuda.synchronize()

    def release_memory(self) -> None:
        if self.on_gpu:
            self.library.cuda.empty_cache()


class CompiledTorch(Torch):
    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.library.compiler.reset()  # or it would give up after a few functions
        compiled: Callable[..., Any] = self.library.compile(function, fullgraph=True)
        return compiled


class Jax(Peer):
    """Its arrays have no strides, so it tiles by itself."""

    def __init__(self, device: str) -> None:
        super().__init__(device)
        os.environ["JAX_PLATFORMS"] = "cuda" if self.on_gpu else "cpu"
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        if not self.on_gpu and hasattr(os, "sched_setaffinity"):  # it obeys no other limit on its threads
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: manymat.get_num_threads()])
        jax = self._jax = _load("jax")
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")  # its default for float32 is TF32
        jax.devices()  # fails now if it was built without this device
        self.library = SimpleNamespace(numpy=jax.numpy, scipy=_load("jax.scipy.linalg"), lax=jax.lax)

    def bind(self, recipe: Recipe, samples: Sequence[Array], batch: int, layout: str) -> Bound:
        jax = self._jax
        tile_all = jax.jit(lambda *arrays: [array[jax.numpy.arange(batch) % len(array)] for array in arrays])
        operands = jax.block_until_ready(tile_all(*samples))
        compiled = jax.jit(lambda *arrays: recipe.run(self.library, *arrays))
        return Bound(lambda: jax.block_until_ready(compiled(*operands)))

    def download(self, array: Any, entries: range) -> Array:
        return np.asarray(self._jax.lax.slice_in_dim(array, entries.start, entries.stop, entries.step))
