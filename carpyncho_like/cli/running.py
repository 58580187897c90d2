"""Commands that do the pending work, and report on it."""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from carpyncho_like.cli.common import (
    EXIT_FAILED_UNITS,
    JsonOption,
    TilesOption,
    WorkersOption,
    WorkspaceOption,
    open_workspace,
    print_table,
    say,
)
from carpyncho_like.errors import OutageError

if TYPE_CHECKING:
    from carpyncho_like.engine.runner import Progress, Summary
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
    from carpyncho_like.engine.status import pending_work
    from carpyncho_like.engine.worker import outage_cause

    opened = open_workspace(workspace)
    chosen = (tiles or [], steps or [])
    if dry_run:
        print_table(["tile", "step", "units", "reason"], pending := pending_work(opened, *chosen))
        return say("later steps follow where a result changes" if pending else "nothing is pending")
    if not watch:
        raise typer.Exit(run_and_report(opened, *chosen, workers, scheduler))
    while True:
        try:
            run_and_report(open_workspace(workspace), *chosen, workers, scheduler, watching=True)
        except Exception as error:
            if not (cause := error if isinstance(error, OutageError) else outage_cause(error)):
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
    from carpyncho_like.engine.status import forget_failures

    opened = open_workspace(workspace)
    forget_failures(opened, tiles or [], steps or [])
    raise typer.Exit(run_and_report(opened, tiles or [], [], workers))


def status(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Show each tile's progress, and the failures."""
    from carpyncho_like.operations.status import overview

    report = overview(open_workspace(workspace))
    if as_json:
        print(json.dumps(report, indent=2, default=str))
        return
    columns = ["tile", "pawprints", "sources", "candidates", "done", "pending", "failed"]
    print_table(columns, [[tile[name] for name in columns] for tile in report["tiles"]])
    skipped = Counter((file["tile"], file["reason"]) for file in report["skipped"])
    notes = [f"{tile}: {count} skipped: {reason}" for (tile, reason), count in skipped.items()]
    for line in [*_failure_lines(report["failures"]), *notes, *report["hints"]]:
        print(line)


def history(
    last: Annotated[int, typer.Option(min=1, help="The number of runs to show.")] = 20,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Show past runs, with each step's counts and times."""
    from carpyncho_like.engine.history import past_runs

    rows = past_runs(open_workspace(workspace), last)
    if as_json:
        print(json.dumps(rows, indent=2, default=str))
    else:
        names = ["started_at", "host", "outcome", "step", "done", "failed", "seconds"]
        print_table(names, [[row[name] for name in names] for row in rows])


def run_and_report(
    workspace: "Workspace",
    tiles: Sequence[str] = (),
    steps: Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    watching: bool = False,
) -> int:
    """Returns the exit code. While `watching`, a pass with nothing to do leaves no trace."""
    from carpyncho_like.engine.alerts.dispatch import send_alerts
    from carpyncho_like.engine.cluster import Cluster
    from carpyncho_like.engine.history import recorded
    from carpyncho_like.engine.pools import Pool
    from carpyncho_like.engine.runner import Runner

    pool = (
        Cluster(scheduler, workspace) if scheduler else Pool(workers or workspace.settings.WORKERS)
    )
    with pool, progress_bars() as progress:
        runner = Runner(workspace, pool, progress)
        with recorded(workspace, runner.summary, keep_idle=not watching):
            summary = runner.run(tiles, steps)
    if summary.outcomes or not watching:
        _summarise(summary)
    for problem in send_alerts(workspace):
        say(problem)
    return EXIT_FAILED_UNITS if summary.failures else 0


@contextmanager
def progress_bars() -> Iterator["Progress | None"]:
    """A bar for each step, on a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as display:
        bars: dict[str, progress.TaskID] = {}

        def report(step: str, done: int, total: int) -> None:
            if step not in bars:
                bars[step] = display.add_task(step)
            display.update(bars[step], completed=done, total=total)

        yield report


def _summarise(summary: "Summary") -> None:
    for step, outcomes in summary.outcomes.items():
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in sorted(outcomes.items()))
        say(f"{step}: {counts} in {summary.seconds[step]:.1f} s")
    for line in _failure_lines([failure._asdict() for failure in summary.failures]):
        say(line)
    if not summary.outcomes and not summary.failures and sys.stderr.isatty():
        say("nothing to do")


def _failure_lines(failures: Sequence[dict[str, Any]]) -> Iterator[str]:
    for failure in failures[:FAILURES_SHOWN]:
        unit = " ".join(filter(None, (failure[name] for name in ("step", "tile", "key"))))
        yield f"failed: {unit}: {failure['message']}"
    if len(failures) > FAILURES_SHOWN:
        yield f"and {len(failures) - FAILURES_SHOWN:,} more, in the table `failure`"
