"""The exception for a matrix that fails."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NOT_FINITE = -1
NOT_CONVERGED = -2


class LinAlgError(np.linalg.LinAlgError):
    """At least one matrix of the batch failed. `status` has every matrix's status, on their device."""

    status: Any = None


def explain_failure(name: str, status: NDArray[np.int32], positive_cause: str, outside: str) -> str:
    """Names the first failure and counts them all. `positive_cause` has {k} for a status above zero."""
    failed = (status != 0) & (status != NOT_FINITE)
    index = tuple(int(at) for at in np.unravel_index(np.argmax(failed), status.shape))
    code = int(status[index])
    if code > 0:
        cause = positive_cause.format(k=code)
    elif code == NOT_CONVERGED:
        cause = "did not converge"
    else:
        cause = outside
    if not index:
        return f"{name}: the matrix {cause}"
    return (
        f"{name}: the matrix at index {index[0] if len(index) == 1 else index} {cause}; "
        f"{np.count_nonzero(failed)} of {status.size} failed. "
        'With errors="nan" or errors="status", the others are returned.'
    )
