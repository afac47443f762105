"""Whatever a user's tuning table holds, calls go on. A placeholder names its card, so no GPU is needed."""

import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.properties import seeded

from manymat import tuning
from support import processes

SHIPPED = (Path(__file__).parents[2] / "tuning" / "sm_90.csv").read_bytes()
HEADER, *ROWS = SHIPPED.splitlines()

cells = st.sampled_from([b"", b"0", b"-1", b"1e9", b"2147483648", b"nan", b'"', b"#N/A", b"vendor", b"\n"])


@st.composite
def damaged_tables(draw):
    lines = [line.split(b",") for line in (HEADER, *draw(st.lists(st.sampled_from(ROWS), max_size=3)))]
    for _ in range(draw(st.integers(0, 3))):
        line = draw(st.sampled_from(lines))
        at = draw(st.integers(0, len(line)))
        line[at : at + draw(st.integers(0, 1))] = draw(st.lists(cells | st.binary(max_size=4), max_size=1))
    return draw(st.sampled_from([b"\n", b"\r\n", b"\r"])).join(map(b",".join, lines))


@seeded(200)
@given(text=damaged_tables())
def test_a_damaged_table_is_refused_by_name_or_can_be_written_again(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(text)
    try:
        rows = tuning.read_table(path)
    except RuntimeError as error:
        problem = str(error).removeprefix(f"{path}: ")
        assert problem != str(error)
        assert problem.isascii()
        assert problem.isprintable()
    else:
        tuning.merge_into_table(path, rows)
        assert {row[:-1] for row in tuning.read_table(path)} == {row[:-1] for row in rows}


EXPLAIN = """
    import warnings
    import manymat as mm
    from manymat.device_array import DeviceArray

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            (step,) = mm.explain(mm.cholesky, DeviceArray.placeholder((10**6, 4, 4), "complex128", 90)).steps
    print(step.origin, *(warning.message for warning in caught), sep="\\n")
"""


@pytest.mark.parametrize("damage", ["truncated", "binary", "folder", "pipe"])
def test_a_damaged_table_gives_one_warning_that_names_it_and_the_shipped_one_serves(tmp_path, damage):
    path = tmp_path / "sm_90.csv"
    {
        "truncated": lambda: path.write_bytes(SHIPPED[: len(HEADER) + 20]),
        "binary": lambda: path.write_bytes(bytes(range(256))),
        "folder": path.mkdir,
        "pipe": lambda: os.mkfifo(path),
    }[damage]()
    origin, warning = processes.run(EXPLAIN, MANYMAT_TUNING_DIR=tmp_path).splitlines()
    assert origin == "shipped table"
    assert str(path) in warning


ANY_CHOICES = """
    import random
    from manymat import tuning
    from manymat.device_array import DeviceArray
    from support.operations import OPERATIONS

    def steps(arch):
        for op in OPERATIONS.values():
            for n in (2, 7, 40, 100, 200):
                operands = op.sample(batch=(0,), n=n)
                arrays = [DeviceArray.placeholder((3000, *x.shape[1:]), x.dtype, arch) for x in operands]
                yield from op.explain(*arrays).steps

    def any_choice(draw=random.Random(0)):
        p, q = 2 ** draw.randint(0, 5), 2 ** draw.randint(0, 5)
        teams = draw.choice([1, max(32 // (p * q), 1), draw.randint(1, 1024 // (p * q))])
        panels = draw.choice([0, 1, 8, 16, 31, 32]), draw.choice([0, 1, 64, 128, 1000])
        return tuning.Choice(draw.choice(tuning.ROUTES), p, q, teams, draw.choice(tuning.METHODS), *panels)

    # A process reads each card's table once, so another card's steps say which rows to write.
    keys = {(x.program, x.dtype, x.m, x.n, x.k, x.regime) for x in steps(80) if x.regime}
    rows = [tuning.Row(*key, any_choice(), 1) for key in sorted(keys)]
    tuning.merge_into_table(tuning.user_table_path(90), rows)
    origins = []
    for step in steps(90):
        origins.append(step.origin)
        assert step.origin != "user table" or step.choice in {row.choice for row in rows}
    assert 20 < origins.count("user table") < len(origins) - 20
"""


def test_a_row_that_reads_well_but_holds_any_choice_is_used_or_passed_over(tmp_path):
    processes.run(ANY_CHOICES, MANYMAT_TUNING_DIR=tmp_path)
