"""Keeps what a command writes away from its inputs, and from what any workspace holds."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

KEPT_FOLDERS = ("input", "store", "pipelines")
KEPT_FILES = ("settings.py", "catalog.db")
# What SQLite, and our claims, put beside a database.
DATABASE_ENDINGS = ("", "-wal", "-shm", "-journal", "-locks")
SQLITE_HEADER = b"SQLite format 3\0"
# The deepest file that a workspace reads is store/tiles/<tile>/<step>/<file>.
DEEPEST_LEVEL = 4


def check_output(path: Path, inputs: Sequence[Path], workspace: Workspace | None) -> None:
    """Refuse to write a file or folder where something would be lost.

    Besides the workspace in use, any workspace that the path leads through is protected.
    """
    target = _Target(path)
    if any(target.is_within(file) for file in inputs):
        raise CarpynchoError(f"{path} is also an input; write to another file")
    for kept in _kept_places(target, workspace):
        if target.is_within(kept) or target.is_linked_from(kept, DEEPEST_LEVEL):
            raise CarpynchoError(f"{path} would change the workspace's {kept}; write elsewhere")
    if any(_belongs_to_database(place) for place in target.places):
        raise CarpynchoError(f"{path} would change a database; write elsewhere")


class _Target:
    """Where a path really leads. If it names a link, both the link and its file are at stake."""

    def __init__(self, path: Path) -> None:
        self.spelling = path.absolute()
        ends = [_real(path)]
        if path.is_symlink():
            ends.append(_real(path.parent) / path.name)
        self.places = [place for end in ends for place in (end, *end.parents)]
        self._existing = [place for place in self.places if place.exists()]
        self._has_hard_links = path.is_file() and path.stat().st_nlink > 1

    def is_within(self, place: Path) -> bool:
        if place.exists():
            return any(place.samefile(own) for own in self._existing)
        return _real(place) in self.places

    def is_linked_from(self, folder: Path, levels: int) -> bool:
        """Whether a link under the folder leads here, as when input/ links to another disk."""
        if levels == 0 or not folder.is_dir() or not os.access(folder, os.R_OK | os.X_OK):
            return False
        for entry in list(os.scandir(folder)):
            is_link = entry.is_symlink()
            if (is_link or self._has_hard_links) and self.is_within(Path(entry)):
                return True
            if (is_link or entry.is_dir()) and self.is_linked_from(Path(entry), levels - 1):
                return True
        return False


def _kept_places(target: _Target, workspace: Workspace | None) -> Iterator[Path]:
    passed = {_real(folder) for folder in (*target.spelling.parents, *target.places)}
    roots = {folder for folder in passed if _is_workspace(folder)}
    if workspace:
        roots.add(workspace.root)
        if workspace.database.is_sqlite:
            for ending in DATABASE_ENDINGS:
                yield Path(f"{workspace.database.url.database}{ending}")
    for root in sorted(roots):
        for name in (*KEPT_FOLDERS, *KEPT_FILES):
            yield root / name


def _is_workspace(folder: Path) -> bool:
    return (folder / "settings.py").is_file() and (folder / "store").is_dir()


def _belongs_to_database(path: Path) -> bool:
    """Told by the content, since another workspace's settings are code, and not ours to run."""
    for ending in DATABASE_ENDINGS:
        file = Path(str(path).removesuffix(ending))
        if file.is_file():
            with file.open("rb") as content:
                if content.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
                    return True
    return False


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this takes a loop of links too."""
    return Path(os.path.realpath(path))
