"""A call on Dask arrays is one task for each chunk of the batch."""

import operator
from typing import Any

import dask.array as da
from dask.array.utils import meta_from_array

from .._adapters import adapter_of
from .._adapters.dask import ADAPTER
from .._adapters.numpy import NUMPY
from .._calls import operation_named
from .._errors import LinAlgError
from .namespace import Array, Arrays, Request
from .route import flattened, result_types
from .table import ROWS, core_extents, cores


def _run_chunk(*arrays: Array, request: Request, has_sizes: bool, raises: bool) -> Arrays:
    operands, sizes = (arrays[:-1], arrays[-1]) if has_sizes else (arrays, None)
    operation = operation_named(request.key)
    errors = ROWS[request.key].errors
    found = flattened(operation.call(operands, request.flags, None, sizes, errors, None, *request.scalars))
    if raises:
        try:
            operation.raise_if_failed(adapter_of(found[-1], "status") or NUMPY, found[-1], request.flags)
        except LinAlgError as error:
            error.add_note("The index and the count are those within one chunk.")
            raise
    return found


def _batch_axes(rank: int) -> tuple[str, ...]:
    """Named from the end, as they broadcast."""
    return tuple(f"batch{axis}" for axis in range(-rank, 0))


def run_by_chunks(request: Request, operands: Arrays, sizes: Array, raises: bool) -> Arrays:
    input_cores, output_cores = cores(request)
    arrays = list(zip(operands, input_cores, strict=False)) + ([] if sizes is None else [(sizes, "")])
    extents = core_extents(request, [x.shape for x in operands])

    batch = _batch_axes(max(x.ndim - len(core) for x, core in arrays))
    indexed: list[Any] = []
    for number, (x, core) in enumerate(arrays):
        axes = *_batch_axes(x.ndim - len(core)), *(f"{number}.{axis}" for axis in range(len(core)))
        indexed += _with_whole_matrices(x, core, extents), axes
    options = {"request": request, "has_sizes": sizes is not None, "raises": raises}
    meta = meta_from_array(operands[0], len(batch), bool)  # which casts to any type without a warning
    tuples = da.blockwise(
        _run_chunk, batch, *indexed, concatenate=True, meta=meta, token=request.key, **options
    )

    def result(number: int, core: str, dtype: str) -> Array:
        added = {f"{axis}": extents[letter] for axis, letter in enumerate(core)}
        like = meta_from_array(meta, len(batch) + len(core), dtype)
        return da.blockwise(
            operator.getitem, (*batch, *added), tuples, batch, number, None, new_axes=added, meta=like
        )

    types = result_types(ADAPTER, request, operands, sizes)
    return [
        result(number, *pair) for number, pair in enumerate(zip((*output_cores, ""), types, strict=False))
    ]


def _with_whole_matrices(x: Array, core: str, extents: dict[str, int]) -> Array:
    batch_rank = x.ndim - len(core)
    x = x.rechunk(dict.fromkeys(range(batch_rank, x.ndim), -1))
    shape = tuple(extents[letter] for letter in core)
    return x if x.shape[batch_rank:] == shape else da.broadcast_to(x, x.shape[:batch_rank] + shape)
