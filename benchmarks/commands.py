"""The commands of a workspace on a simulated field, and on one ten times as large.

`benchmarks/file_commands.py` has those that need no workspace.
"""

import shutil
from pathlib import Path

from benchmarks.growth import Growth, Trial, on_both_databases
from benchmarks.user_files import COLUMN_OPTION, UserFiles, write_user_files
from tests.support.commands import Survey

USUAL_STARS = 1000
STARS_PER_INJECTED = 10
# The forests of the experiments take a time in proportion to their trees.
TREES = 5


def main(folder: Path) -> None:
    on_both_databases(folder, USUAL_STARS, _measure)


def _measure(growth: Growth, trial: Trial) -> None:
    root = Survey(trial.root, trial.url).root
    files = write_user_files(root / "files", trial.size)
    _put_input(files.variables, root / "input/known")
    _put_input(files.reddening_map, root / "input/extinction")
    copy_to = None if trial.url else trial.server.new_database()
    for title, args in _commands(root, files, trial.size, copy_to).items():
        growth.time_command(title, "-w", root, *args)


def _put_input(path: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(path, folder)


def _commands(
    root: Path, files: UserFiles, size: int, copy_to: str | None
) -> dict[str, list[object]]:
    injected = size // STARS_PER_INJECTED
    commands: dict[str, list[object]] = {
        "import --column, three bands": ["import", files.curves, *COLUMN_OPTION],
        "import --stars": ["import", "--stars", files.stars],
        "run, with a known list and a map": ["run"],
        "plot distance": ["plot", "distance", "-o", root / "distance.png"],
        "evaluate": ["evaluate", "--trees", TREES, "-o", root / "evaluation.html"],
        "evaluate --inject": [
            "evaluate",
            "--inject",
            "--count",
            injected,
            "-o",
            root / "injected.html",
        ],
        "train": ["train"],
    }
    if copy_to:
        commands["db copy"] = ["db", "copy", copy_to]
    return commands | {
        "remove, the known list": ["remove", files.variables.name],
        "run, after that": ["run"],
        "import --replace": ["import", files.corrected, *COLUMN_OPTION, "--replace"],
    }
