"""Time the candidate kernels on this GPU, and write the best into a tuning table."""

import argparse
import contextlib
import itertools
import time
from pathlib import Path

from .. import tuning
from .._tools import arguments
from .._tools.compiler import Compiler
from .._tools.csv_log import CsvLog
from .._tools.selection import (
    UsageError,
    choose,
    choose_dtypes,
    choose_numbers,
    choose_trials,
    first_gpu,
    pair_up,
)
from .._tools.worker import Worker, describe, one_line
from ..trials._dtypes import FULL_DTYPES
from ..tuning import REGIMES
from .cells import Cell, Key, Problem, find_cell, problems
from .sweep import LOG_COLUMNS, OutOfTimeError, Sweep

# A size with no row uses the next one above, so each anchor is the upper end of its range.
_ANCHORS = "2,3,4,6,8,12,16,24,32,48,64,96,128,256"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = arguments.positive_integer
    arguments.add_selection(parser, dtypes=",".join(FULL_DTYPES), sizes=_ANCHORS)
    arguments.add_list(
        parser,
        "--regimes",
        "a full GPU, a few matrices, sizes=, and above n = 64 up to 2 and up to 16",
        ",".join(REGIMES),
    )
    arguments.add_time_limit(parser)
    parser.add_argument(
        "--candidates", type=count, default=6, help="how many to time in a full batch (default: 6)"
    )
    parser.add_argument("--batch", type=count, help="matrices in a full batch (default: 256 MiB of them)")
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="the table (default: your own for this GPU)"
    )
    parser.add_argument("--retune", action="store_true", help="measure cells that the table has already")
    parser.add_argument("--log", type=Path, metavar="FILE", help="append every candidate's time to this CSV")


def run(options: argparse.Namespace) -> int:
    deadline = time.monotonic() + options.seconds
    pairs = pair_up(choose_trials(options.ops), choose_dtypes(options.dtypes))
    sizes = choose_numbers("size", options.sizes)
    regimes = choose("regime", options.regimes, REGIMES)
    gpu = first_gpu("tuning measures GPU kernels, and the CPU needs no table")
    table = options.output or Path(tuning.user_table_path(gpu.arch))
    in_table = _keys_in(table)
    sweep = Sweep(table, CsvLog(options.log, LOG_COLUMNS, append=True), deadline)

    cells, unplanned = _find_cells(list(problems(pairs, sizes, options.batch)), regimes, options.candidates)
    to_do = [cell for cell in cells if options.retune or cell.key not in in_table]
    print(f"{gpu.name}: {len(to_do)} cells to tune, {len(cells) - len(to_do)} already in {table}", flush=True)
    if not cells:
        print("No call of these sizes and --batch runs as one kernel in these regimes.")

    interrupted = False
    try:
        with Compiler(gpu.arch, options.jobs) as compiler, contextlib.closing(Worker()) as timer:
            sweep.run(to_do, compiler, timer)
    except OutOfTimeError:
        print("Stopped at the time limit. Run the same command to go on.")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to go on.")
        interrupted = True

    print(f"Tuned {sweep.tuned_cells} of {len(to_do)} cells into {table}")
    if sweep.failed_candidates or sweep.failed_cells:
        print(f"{sweep.failed_candidates} candidates failed; {sweep.failed_cells} cells had none that worked")
    if ratio := sweep.cost_rule_ratio():
        print(f"The cost rule's choice takes {ratio:.3f} times the best candidate's time (geometric mean)")
    return 130 if interrupted else int(bool(sweep.failed_cells or unplanned))


def _keys_in(table: Path) -> set[Key]:
    """Also makes sure, before any work, that the table is sound and can be written."""
    try:
        tuning.merge_into_table(table, [])
        return {Key.of(row) for row in tuning.read_table(table)} if table.exists() else set()
    except (RuntimeError, OSError) as error:
        raise UsageError(f"cannot add to {table}: {error}. Repair or delete it, or use --output") from None


def _find_cells(wanted: list[Problem], regimes: list[str], candidates: int) -> tuple[list[Cell], int]:
    """Each table row once, though several trials may lead to it, and how many calls could not be planned."""
    cells: dict[Key, Cell] = {}
    unplanned = 0
    for problem, regime in itertools.product(wanted, regimes):
        try:
            if cell := find_cell(problem, regime, candidates):
                cells.setdefault(cell.key, cell)
        except (TypeError, ValueError, RuntimeError) as error:
            print(
                f"{problem.trial_name} {problem.dtype} {problem.shape} {regime}: {one_line(describe(error))}"
            )
            unplanned += 1
    return list(cells.values()), unplanned
