"""Runs a script in a fresh interpreter, for what happens only once in a process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

_HANG_SECONDS = 600  # turns a deadlock into a failure; it is no measure of speed


def start(script, **environment):
    """The script can import `support`. A variable set to None is removed."""
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    merged = os.environ | {"PYTHONPATH": os.pathsep.join(paths)} | environment
    return subprocess.Popen(
        [sys.executable, "-c", textwrap.dedent(script)],
        env={name: str(value) for name, value in merged.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, *, succeeds=True, may_be_long=False):
    """What the script printed; its error output where it is meant to fail."""
    try:
        output, errors = process.communicate(timeout=None if may_be_long else _HANG_SECONDS)
    finally:
        process.kill()
    assert (process.returncode == 0) == succeeds, f"exit code {process.returncode}\n{output}\n{errors}"
    return (output if succeeds else errors).strip()


def run(script, **environment):
    return finish(start(script, **environment))
