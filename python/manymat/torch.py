"""Importing this registers `torch.ops.manymat.*`, which a saved program needs before it is loaded."""

from ._frameworks.torch import operators as _operators  # noqa: F401
