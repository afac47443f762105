"""The libraries that are timed. Each is loaded only in its own worker.

A trial's recipe gets, as its first argument: for numpy, cupy and jax, a namespace with `.numpy` and
`.scipy` (the linalg module); for torch, the module; for vendor, vendor-alt and magma, `raw.Routines`.
"""

import functools
import importlib
import importlib.util
from dataclasses import dataclass

from ...trials._trial import Recipe
from ..records import OURS, Case
from ._peer import Peer


@dataclass(frozen=True)
class PeerKind:
    name: str
    label: str
    location: str  # module and class, in this package
    package: str  # what must be installed
    gpu: bool = True
    cpu: bool = True
    takes_views: bool = True

    def is_installed(self) -> bool:
        return importlib.util.find_spec(self.package) is not None

    def runs_on(self, device: str) -> bool:
        return self.gpu if device == "gpu" else self.cpu

    def takes(self, layout: str) -> bool:
        return self.takes_views or layout in ("plain", "upper")

    def can_do(self, case: Case) -> bool:
        if self.name == OURS:
            return True
        recipe = case.trial.peers.get(self.name)
        return bool(recipe and recipe.applies(case.shape)) and self.takes(case.layout)

    def recipe(self, case: Case) -> Recipe:
        """The peers keep to the lower triangle."""
        trial = case.trial
        if self.name != OURS:
            return trial.peers[self.name]
        is_upper = case.layout == "upper"
        options = trial.call_options | ({"errors": case.errors} if trial.takes_errors else {})
        call = functools.partial(trial.function, **options | ({"upper": True} if is_upper else {}))
        return Recipe(
            lambda library, *operands: call(*operands), trial.from_upper if is_upper else Recipe.finish
        )


_RAW = {"cpu": False, "takes_views": False}

PEERS = {
    kind.name: kind
    for kind in (
        PeerKind(OURS, "manymat", "frameworks.NumPy", "numpy"),
        PeerKind("numpy", "NumPy or SciPy", "frameworks.NumPy", "numpy", gpu=False),
        PeerKind("torch", "PyTorch", "frameworks.Torch", "torch"),
        PeerKind("cupy", "CuPy", "frameworks.CuPy", "cupy", cpu=False),
        PeerKind("jax", "JAX", "frameworks.Jax", "jax", takes_views=False),
        PeerKind("vendor", "cuBLAS, cuSOLVER", "raw.Vendor", "cuda", **_RAW),
        PeerKind("vendor-alt", "cuBLAS, cuSOLVER (second routine)", "raw.Vendor", "cuda", **_RAW),
        PeerKind("magma", "MAGMA", "magma.Magma", "torch", **_RAW),
    )
}

# The kinds of array that manymat itself can be timed on.
ARRAYS = {name: PEERS[name] for name in ("numpy", "torch", "cupy", "jax")} | {
    kind.name: kind
    for kind in (
        PeerKind("torch-compiled", "torch.compile", "frameworks.CompiledTorch", "torch"),
        PeerKind("dask", "Dask", "frameworks.Dask", "dask", gpu=False),
    )
}


@functools.cache
def open_peer(name: str, device: str) -> Peer:
    location = "_peer.OnDeviceArrays" if (name, device) == (OURS, "gpu") else (PEERS | ARRAYS)[name].location
    module, class_name = location.split(".")
    peer: Peer = getattr(importlib.import_module(f"{__name__}.{module}"), class_name)(device)
    return peer
