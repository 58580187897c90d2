"""Commands that do the pending work, and report on it."""

from __future__ import annotations

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli.common import (
    EXIT_FAILED_UNITS,
    JsonOption,
    TilesOption,
    WorkersOption,
    WorkspaceOption,
    print_table,
    require_workspace,
    say,
)
from carpyncho_like.engine import cluster, pools, runner, worker
from carpyncho_like.engine import history as run_history
from carpyncho_like.engine import status as unit_status
from carpyncho_like.engine.alerts import dispatch
from carpyncho_like.engine.task import Task
from carpyncho_like.errors import OutageError
from carpyncho_like.operations import status as workspace_status
from carpyncho_like.support import progress

if TYPE_CHECKING:
    from carpyncho_like.engine.workspace import Workspace

StepsOption = Annotated[
    list[str] | None, typer.Option("--step", help="Only this step. May be repeated.")
]
FAILURES_SHOWN = 20


def run(
    tiles: TilesOption = None,
    steps: StepsOption = None,
    workers: WorkersOption = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Keep looking for new work.")] = False,
    interval: Annotated[float, typer.Option(min=0.1, help="Seconds between looks.")] = 10,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what is pending.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Load what is new, and do all pending work."""
    opened = require_workspace(workspace)
    tiles = tiles or []
    steps = steps or []
    if dry_run:
        pending = unit_status.pending_work(opened, tiles, steps)
        print_table(unit_status.PendingWork._fields, pending)
        say("later steps follow where a result changes" if pending else "nothing is pending")
        return
    if not watch:
        raise typer.Exit(run_and_report(opened, tiles, steps, workers, scheduler))
    while True:
        try:
            opened = require_workspace(workspace)  # Its settings may have been edited.
            run_and_report(opened, tiles, steps, workers, scheduler, watching=True)
        except Exception as error:
            cause = error if isinstance(error, OutageError) else worker.outage_cause(error)
            if not cause:
                raise
            say(f"{cause}; trying again in {interval:g} s")
        time.sleep(interval)


def retry(
    tiles: TilesOption = None,
    steps: StepsOption = None,
    workers: WorkersOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Try the failed units again, and go on from there."""
    opened = require_workspace(workspace)
    unit_status.forget_failures(opened, tiles or [], steps or [])
    raise typer.Exit(run_and_report(opened, tiles or [], [], workers))


def status(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Show each tile's progress, and the failures."""
    report = workspace_status.read_status(require_workspace(workspace))
    if as_json:
        print(json.dumps(asdict(report), indent=2, default=str))
        return
    columns = ["tile", "pawprints", "sources", "candidates", "done", "pending", "failed"]
    print_table(columns, [[getattr(tile, name) for name in columns] for tile in report.tiles])
    skipped = Counter((file.tile, file.reason) for file in report.skipped)
    notes = [f"{tile}: {count} skipped: {reason}" for (tile, reason), count in skipped.items()]
    failures = [asdict(failure) for failure in report.failures]
    for line in [*_failure_lines(failures), *notes, *report.hints]:
        print(line)


def history(
    last: Annotated[int, typer.Option(min=1, help="The number of runs to show.")] = 20,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show past runs, with each step's counts and times."""
    steps = run_history.past_runs(require_workspace(workspace), last)
    rows = [asdict(step) for step in steps]
    if as_json:
        print(json.dumps(rows, indent=2, default=str))
    else:
        names = ["started_at", "host", "outcome", "step", "done", "failed", "seconds"]
        print_table(names, [[row[name] for name in names] for row in rows])


def run_and_report(
    workspace: Workspace,
    tiles: Sequence[str] = (),
    steps: Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    watching: bool = False,
) -> int:
    """Do the pending work, say what was done, send the alerts, and return the exit code.

    While `watching`, a pass with nothing to do leaves no trace.
    """
    pool: pools.Pool
    if scheduler:
        pool = cluster.Cluster(scheduler, workspace)
    else:
        pool = pools.Pool(workers or workspace.settings.WORKERS)
    with pool, progress_bars() as show_progress:
        this_run = runner.Runner(workspace, pool, show_progress)
        with run_history.recorded(workspace, this_run.summary, keep_idle=not watching):
            summary = this_run.run(tiles, steps)
    if summary.outcomes or not watching:
        _summarise(summary)
    for problem in dispatch.send_alerts(workspace):
        say(problem)
    return EXIT_FAILED_UNITS if summary.failures else 0


def progress_bars() -> AbstractContextManager[runner.Progress | None]:
    """A bar for each step, on a terminal."""
    return progress.bars() if sys.stderr.isatty() else nullcontext()


def _summarise(summary: runner.Summary) -> None:
    for step, outcomes in summary.outcomes.items():
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))
        say(f"{step}: {counts} in {summary.seconds[step]:.1f} s")
    for line in _failure_lines([failure._asdict() for failure in summary.failures]):
        say(line)
    if not summary.outcomes and not summary.failures and sys.stderr.isatty():
        say("nothing to do")


def _failure_lines(failures: Sequence[Mapping[str, str]]) -> Iterator[str]:
    for failure in failures[:FAILURES_SHOWN]:
        unit = Task(failure["step"], failure["tile"], failure["key"])
        yield f"failed: {unit}: {failure['message']}"
    if len(failures) > FAILURES_SHOWN:
        yield f"and {len(failures) - FAILURES_SHOWN:,} more, in the table `failure`"
