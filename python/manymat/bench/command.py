"""Time manymat beside the other libraries that are installed, checking every result."""

import argparse
import concurrent.futures
import contextlib
import importlib.util
import time
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

import manymat

from .._tools import arguments
from .._tools.batches import LAYOUTS
from .._tools.compiler import Compiler
from .._tools.csv_log import CsvLog
from .._tools.selection import UsageError, choose, first_gpu
from .cases import DTYPES, ERRORS, SIZES, drawn_cases, every_case
from .contestants import Contestants
from .peers import ARRAYS, PEERS
from .records import COLUMNS, OURS, Record, read_records
from .summary import compare, summarise, worst_first

_PLOT_FORMATS = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    count = arguments.positive_integer
    parser.add_argument("--device", choices=("cpu", "gpu"), help="default: the GPU if there is one")
    parser.add_argument(
        "--frameworks", action="store_true", help="time small calls, and gradients beside PyTorch's, instead"
    )
    arguments.add_selection(parser, dtypes=DTYPES, sizes=SIZES)
    parser.set_defaults(dtypes=None, sizes=None)  # a sweep has others
    arguments.add_list(parser, "--rows", "numbers of rows, for rectangular matrices (default: n)")
    arguments.add_list(parser, "--rhs", "numbers of right-hand sides (default: 1 or n, by operation)")
    arguments.add_list(
        parser, "--layout", f"how the inputs lie in memory: {', '.join(LAYOUTS)} (default: plain)"
    )
    arguments.add_list(
        parser, "--peers", f"of {', '.join(list(PEERS)[1:])}; or none (default: those installed)"
    )
    arguments.add_list(parser, "--arrays", f"what manymat is called on: {', '.join(ARRAYS)}")
    parser.add_argument("--errors", choices=ERRORS, help="manymat's errors= (default: nan)")
    parser.add_argument("--batch", type=count, help="matrices per call (default: 256 MiB; 32 MiB on the CPU)")
    parser.add_argument(
        "--sweep", type=count, metavar="N", help="time N random cases, and list the worst first"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the sweep's cases (default: 0)")
    parser.add_argument("--threads", type=count, help="CPU threads for every library (default: every core)")
    arguments.add_time_limit(parser)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="write every measurement here")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the results: .png, .svg or .pdf")
    parser.add_argument(
        "--from-csv", type=Path, nargs="+", metavar="FILE", help="report on these files, and measure nothing"
    )


def run(options: argparse.Namespace) -> int:
    if options.frameworks:
        return _run_in_frameworks(options)
    if options.plot:
        choose("kind of plot file", options.plot.suffix, _PLOT_FORMATS)
        if not importlib.util.find_spec("matplotlib"):
            raise UsageError("--plot needs matplotlib: pip install 'manymat[bench]'")
    records: list[Record] = []
    status = 0
    try:
        for record in read_records(options.from_csv) if options.from_csv else _measure(options):
            records.append(record)
            status |= record.peer == OURS and record.ns is None and not options.from_csv
    except KeyboardInterrupt:
        print("Interrupted.")
        status = 130

    comparisons = compare(records)
    if any(OURS in each.records for each in comparisons):  # other files may hold many cases that we lack
        comparisons = [each for each in comparisons if OURS in each.records]
    print(summarise(worst_first(comparisons) if options.sweep else comparisons))
    if options.plot and comparisons:
        from .plot import draw  # matplotlib is optional

        try:
            draw(comparisons, options.plot)
        except OSError as error:
            raise UsageError(f"cannot write {options.plot}: {error.strerror}") from None
    return status


def _run_in_frameworks(options: argparse.Namespace) -> int:
    for name in ("rows", "rhs", "layout", "arrays", "errors", "sweep", "peers", "plot", "from_csv"):
        if getattr(options, name):
            raise UsageError(f"--frameworks does not take --{name.replace('_', '-')}")
    options.dtypes, options.sizes = options.dtypes or DTYPES, options.sizes or SIZES
    if not importlib.util.find_spec("torch"):
        raise UsageError("--frameworks needs PyTorch")
    from .frameworks import report

    return report.run(options, _device(options) == "gpu")


def _device(options: argparse.Namespace) -> str:
    return str(options.device or ("gpu" if manymat.devices() else "cpu"))


def _measure(options: argparse.Namespace) -> Iterator[Record]:
    deadline = time.monotonic() + options.seconds
    device = _device(options)
    gpu = first_gpu("use --device cpu") if device == "gpu" else None
    threads = options.threads or manymat.get_num_threads()
    place = gpu.name if gpu else f"the CPU with {threads} thread{'s' * (threads > 1)}"
    cases = (drawn_cases if options.sweep else every_case)(options, device, place)
    names = _peer_names(options.peers, device)
    log = CsvLog(options.csv, COLUMNS, append=False)

    with contextlib.closing(Contestants(names, device, threads)) as contestants:
        if gpu:
            with Compiler(gpu.arch, options.jobs) as compiler:
                compiles = contestants.compile_our_kernels(cases, compiler)
                finished = concurrent.futures.as_completed(compiles)
                for _ in tqdm(finished, "compiling", len(compiles), unit="kernel", disable=None):
                    if time.monotonic() > deadline:
                        break
        for name, reason in contestants.unavailable().items():
            if name != OURS and options.peers is None:  # one that was asked for is shown as failed instead
                print(f"{name} is left out, as it cannot run here: {reason}")
                contestants.drop(name)

        with tqdm(cases, unit="case", disable=None) as progress:
            for case in progress:
                if time.monotonic() > deadline:
                    tqdm.write("Stopped at the time limit.")
                    break
                progress.set_description(f"{case.title} n={case.n}")
                for record in contestants.run(case):
                    log.write(record.row())
                    yield record


def _peer_names(given: list[str] | None, device: str) -> list[str]:
    possible = [name for name, kind in PEERS.items() if kind.runs_on(device) and name != OURS]
    if given is None:
        return [OURS, *(name for name in possible if PEERS[name].is_installed())]
    named = choose(f"{device.upper()} peer", given, [*possible, "none"])
    return [OURS, *(name for name in named if name != "none")]
