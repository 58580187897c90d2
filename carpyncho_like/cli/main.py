"""The entry point: the list of commands, and how an error becomes an exit code."""

import atexit
import gc
import os
import signal
import socket
import sys
import threading
import time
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
    models,
    query,
    releases,
    running,
    setup,
    training,
    viewing,
)
from carpyncho_like.errors import CarpynchoError, OutageError
from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from carpyncho_like.support.threads import ONE_THREAD

GRACE_SECONDS = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
COMMANDS: list[Callable[..., None]] = [
    *(setup.init, demo.demo, demo.simulate),
    *(loading.load, loading.master, curves.import_),
    *(running.run, running.status, running.history, running.retry, loading.remove),
    *(query.sql, curves.features, fitting.fit, fitting.metallicity),
    *(training.evaluate, viewing.plot, viewing.review),
]
for command in COMMANDS:
    app.command(command.__name__.rstrip("_"))(command)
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
    """The life of the process: one thread, and a prompt end on Ctrl-C or SIGTERM."""
    os.environ.update(ONE_THREAD | PANDAS_3_MODES)
    atexit.register(gc.freeze)  # Spares a last search of the libraries' objects for cycles.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    told, telling = socket.socketpair()
    telling.setblocking(False)
    signal.set_wakeup_fd(telling.detach())
    threading.Thread(target=_leave_soon, args=(told,), daemon=True).start()
    main()


def _leave_soon(told: socket.socket) -> None:
    """Python acts on a signal only between calls, and a database or a kernel may not return for
    long. Leaving without clean-up is safe: every unit commits all or nothing."""
    if number := told.recv(1):
        time.sleep(GRACE_SECONDS)
        os._exit(128 + number[0])


def main() -> None:
    try:
        app()
    except CarpynchoError as error:
        _stop(error, common.EXIT_MISTAKE)
    except OutageError as error:
        _stop(f"{error}; nothing is lost, and the next run goes on", common.EXIT_OUTAGE)
    except Exception as error:
        from carpyncho_like.engine.worker import outage_cause

        if cause := outage_cause(error):
            _stop(cause, common.EXIT_OUTAGE)
        if isinstance(error, OSError) and error.filename:
            _stop(f"{os.fsdecode(error.filename)}: {error.strerror}", common.EXIT_MISTAKE)
        raise


def _stop(cause: object, code: int) -> NoReturn:
    common.say(f"error: {cause}")
    sys.exit(code)
