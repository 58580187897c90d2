"""The entry point: the list of commands, and how an error becomes an exit code."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from carpyncho_like import __version__
from carpyncho_like.cli import (
    common,
    curves,
    demo,
    fitting,
    loading,
    metallicity,
    models,
    query,
    releases,
    running,
    setup,
    training,
    viewing,
)
from carpyncho_like.engine import worker
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.support import exiting
from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from carpyncho_like.support.threads import ONE_THREAD

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
# In the order of `--help`.
COMMANDS: dict[str, Callable[..., None]] = {
    "init": setup.init,
    "demo": demo.demo,
    "simulate": demo.simulate,
    "load": loading.load,
    "master": loading.master,
    "import": curves.import_,
    "run": running.run,
    "status": running.status,
    "history": running.history,
    "retry": running.retry,
    "remove": loading.remove,
    "sql": query.sql,
    "classify": curves.classify,
    "features": curves.features,
    "fit": fitting.fit,
    "metallicity": metallicity.metallicity,
    "evaluate": training.evaluate,
    "plot": viewing.plot,
    "review": viewing.review,
}
for name, command in COMMANDS.items():
    app.command(name)(command)
app.add_typer(training.train, name="train")
app.add_typer(models.models, name="models", no_args_is_help=True)
app.add_typer(releases.release, name="release", no_args_is_help=True)
app.add_typer(setup.db, name="db", no_args_is_help=True)


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
def options(
    workspace: common.WorkspaceOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """From the files of the VVV survey to a catalogue of RR Lyrae stars."""
    common.default_folder = workspace or Path()


def start() -> None:
    """Run the command in a process of its own, on one thread and with a prompt end."""
    os.environ.update(ONE_THREAD | PANDAS_3_MODES)
    exiting.skip_last_garbage_collection()
    exiting.exit_on_sigterm()
    exiting.exit_even_if_blocked()
    main()


def main() -> None:
    """Run the command. An error that is no bug becomes one line and an exit code."""
    try:
        app()
    except CarpynchoError as error:
        _stop(error, common.EXIT_MISTAKE)
    except OutageError as error:
        _stop(f"{error}; nothing is lost, and the next run goes on", common.EXIT_OUTAGE)
    except Exception as error:
        cause = worker.outage_cause(error)
        if cause:
            _stop(cause, common.EXIT_OUTAGE)
        if isinstance(error, OSError) and error.filename:
            _stop(f"{os.fsdecode(error.filename)}: {error.strerror}", common.EXIT_MISTAKE)
        raise


def _stop(cause: object, code: int) -> NoReturn:
    common.say(f"error: {cause}")
    sys.exit(code)
