"""Times the plumbing that is written by hand against doing without it, or against a library."""

import io
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import rich.console
import rich.table

from benchmarks.tools import seconds, show
from carpyncho_like.formats.tables.mrt import write_machine_readable
from carpyncho_like.formats.tables.write import to_astropy, write_text

ROWS = 2000
COLUMNS = 10
# How long the signalled process waits for the database's lock. A command would wait far longer.
LOCK_WAIT_SECONDS = 8

EXITS = """
from carpyncho_like.support import exiting
import numba, pandas, scipy.spatial, sqlalchemy
{measure}
print(flush=True)
"""
WAITS_FOR_A_LOCK = """
import sqlite3
from carpyncho_like.support import exiting
exiting.exit_on_sigterm()
{measure}
db = sqlite3.connect({path!r}, timeout={timeout})
print(flush=True)
db.execute("BEGIN IMMEDIATE")
"""


def main(folder: Path) -> None:
    """Print each pair of figures."""
    time_exit()
    time_signal(folder)
    time_aligned_table()
    time_machine_readable(folder)


def seconds_to_end(code: str, terminate: bool = False) -> float:
    """The time from a program's first line of output, or from a SIGTERM after it, to its end."""
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        process.stdout.readline()
        if terminate:
            time.sleep(0.2)  # Lets it enter the call that blocks.
            process.send_signal(signal.SIGTERM)
        started = time.perf_counter()
        process.wait()
        return time.perf_counter() - started


def time_exit() -> None:
    """What the last garbage collection costs a command that has loaded the science's libraries."""
    measures = {"with": "exiting.skip_last_garbage_collection()", "without": ""}
    for label, measure in measures.items():
        times = [seconds_to_end(EXITS.format(measure=measure)) for _ in range(3)]
        show(f"exit, {label} gc.freeze", f"{min(times):.2f} s")


def time_signal(folder: Path) -> None:
    """How long SIGTERM takes to end a process that waits for SQLite's lock."""
    path = str(folder / "locked.db")
    measures = {"with": "exiting.exit_even_if_blocked()", "without": ""}
    with closing(sqlite3.connect(path)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        for label, measure in measures.items():
            code = WAITS_FOR_A_LOCK.format(measure=measure, path=path, timeout=LOCK_WAIT_SECONDS)
            what = f"SIGTERM in a wait of {LOCK_WAIT_SECONDS} s, {label} the watching thread"
            show(what, f"{seconds_to_end(code, terminate=True):.1f} s")


def time_aligned_table() -> None:
    """What `sql` takes to print its rows, and what Rich would."""
    names = [f"column_{number}" for number in range(COLUMNS)]
    rows = np.random.default_rng(0).random((ROWS, COLUMNS)).tolist()

    def with_rich() -> None:
        table = rich.table.Table(*names, box=None)
        for row in rows:
            table.add_row(*[f"{value:.7g}" for value in row])
        console = rich.console.Console(file=io.StringIO(), width=1000, markup=False)
        console.print(table)

    ours = seconds(lambda: write_text([(names, rows)], io.StringIO(), "table"))
    show(f"an aligned table of {ROWS:,} rows", f"{ours:.3f} s")
    show("the same with Rich", f"{seconds(with_rich, repeats=1):.3f} s")


def time_machine_readable(folder: Path) -> None:
    """A release's MRT file, by our writer and by Astropy's."""
    metadata = {"unit": "d", "description": "A period"}
    fields = [pa.field(f"p{number}", pa.float64(), metadata=metadata) for number in range(COLUMNS)]
    values = np.random.default_rng(0).random((COLUMNS, ROWS)).round(7)
    table = pa.table(list(values), schema=pa.schema(fields))

    def with_astropy(rows: pa.Table) -> None:
        to_astropy(rows).write(folder / "astropy.mrt", format="ascii.mrt", overwrite=True)

    ours = seconds(lambda: write_machine_readable(table, "Periods", folder / "ours.mrt"))
    show(f"an MRT file of {ROWS:,} rows", f"{ours:.3f} s")
    show("the same with Astropy", f"{seconds(lambda: with_astropy(table), repeats=1):.3f} s")
    try:
        with_astropy(table[:0])
        outcome = "written"
    except NotImplementedError:
        outcome = "not implemented"
    show("an MRT file without rows, with Astropy", outcome)
