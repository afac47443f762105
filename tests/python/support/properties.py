"""The settings of property tests."""

import os

import hypothesis


def seeded(examples):
    """Decorator: the same examples in every run. MANYMAT_TEST_EFFORT multiplies their number."""
    return hypothesis.settings(
        max_examples=examples * int(os.environ.get("MANYMAT_TEST_EFFORT", 1)),
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=[hypothesis.HealthCheck.too_slow],
    )
