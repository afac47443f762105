"""Turns arrays as users hold them into arrays that C++ can read, or says why not."""

from typing import Any

import numpy as np

from . import _core
from ._adapters import Adapter, adapter_of
from ._adapters.numpy import NUMPY

INDICES = ("pivots", "sizes")
PARAMETERS = ("rtol", "p")  # which have no say in the result's type
FLOATING = frozenset(name for name in _core.TYPE_NAMES if "int" not in name)
INTEGERS = frozenset(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
WIDE = INTEGERS | {"bool", "float64", "complex128"}


def clean(function: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """All of one framework and device, with types that the kernels take."""
    adapters = {name: adapter_of(value, f"{function}: {name}") for name, value in arguments.items()}
    arrays = {name: value for name, value in arguments.items() if adapters[name] is not None}
    if "out" in arguments and "out" not in arrays:
        raise TypeError(f"{function}: out is a {type(arguments['out']).__name__}, but needs an array")
    first = next(iter(arrays), None)
    adapter = (adapters[first] if first else None) or NUMPY
    for name, value in arrays.items():
        other = adapters[name] or adapter
        if other is not adapter:
            raise TypeError(
                f"{function}: {name} is a {other.name}, but {first} is a {adapter.name}; "
                "all need to be of one kind"
            )
        adapter.check(value, f"{function}: {name}")
        if (device := adapter.device(value)) != (needed := adapter.device(arrays[first or name])):
            raise ValueError(f"{function}: {name} is on device {device}, but {first} is on {needed}")

    types = {
        adapter.type_name(value)
        for name, value in arrays.items()
        if name not in (*INDICES, *PARAMETERS, "out")
    }
    cleaned = {}
    for name, value in arguments.items():
        label = f"{function}: {name}"
        if name not in arrays:
            beside = None if name in INDICES else {"float64"} if name in PARAMETERS else types
            value = _from_list(adapter, value, label, beside, arrays.get(first or ""))
        cleaned[name] = _with_known_type(adapter, value, name, label)
        if adapter.describe(cleaned[name], name == "out") is None:
            raise ValueError(f"{label} cannot be {'written: it is read-only' if name == 'out' else 'read'}")
    return cleaned


def _from_list(adapter: Adapter, value: Any, label: str, types: set[str] | None, like: Any) -> Any:
    """A list takes the precision of the arrays beside it, whose `types` are given unless it holds indices."""
    try:
        host = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"{label} cannot be made into an array: {error}") from None
    if host.dtype.kind not in "biufc":
        raise TypeError(
            f"{label} is a {type(value).__name__} of type {host.dtype}, but needs an array of numbers"
        )
    if types is None:
        return adapter.from_numpy(host.astype(np.int64) if host.size == 0 else host, like)
    if host.dtype.kind == "c":
        wanted = "complex128" if not types or types & WIDE else "complex64"
    elif not types or types & WIDE:
        wanted = "float64"
    else:
        wanted = next(iter(types)) if types in ({"float16"}, {"bfloat16"}) else "float32"
    wide = host.astype(np.complex128 if host.dtype.kind == "c" else np.float64)
    return adapter.convert(adapter.from_numpy(wide, like), wanted)


def _with_known_type(adapter: Adapter, array: Any, name: str, label: str) -> Any:
    given = adapter.type_name(array)
    if name in INDICES:
        if given not in INTEGERS:
            raise TypeError(f"{label} has type {given}, but needs integers")
        return adapter.convert(array, "int32" if given == "int32" else "int64")
    if given in FLOATING:
        return adapter.convert(array, given)
    if name == "out" and given == "int32":
        return array
    if name == "out":
        raise TypeError(f"{label} has type {given}, but needs the result's type")
    if given in WIDE:
        return adapter.convert(array, "float64")
    raise TypeError(
        f"{label} has type {given}, but needs {', '.join(sorted(FLOATING))}, integers or booleans"
    )
