"""Calls manymat for an outside test, on the back end that MANYMAT_TEST_BACKEND names, and keeps count."""

import collections
import functools
import os

import numpy as np
import pytest

import manymat as mm
from support import backends

COUNTS = collections.Counter()


@functools.cache
def _backend():
    name = os.environ.get("MANYMAT_TEST_BACKEND")
    try:
        return name and backends.load(name)
    except pytest.skip.Exception as reason:
        pytest.exit(f"MANYMAT_TEST_BACKEND is {name}: {reason}", returncode=1)


def each(function, value):
    """Of an array, or of each array of a tuple."""
    if not isinstance(value, tuple):
        return function(value)
    parts = map(function, value)
    return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)


def to_numpy(value):
    return each(lambda x: x.numpy(force=True) if hasattr(x, "numpy") else x, value)


def _in_a_native_type(value):
    array = np.asarray(value)
    return array.astype(array.dtype.name).view(array.dtype.name)


def call(name, *operands, **options):
    """Results are NumPy's. With no back end named, the operands go as they are, with their strides."""
    COUNTS[name] += 1
    function = getattr(mm, name)
    if not _backend():
        return to_numpy(function(*operands, **options))
    hosts = each(_in_a_native_type, to_numpy(operands))
    result = _backend().run(function, *hosts, **{key: to_numpy(x) for key, x in options.items()})
    return each(lambda x: x[()], result)
