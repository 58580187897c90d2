"""Lists a release's files with their checksums, and checks a folder against that list."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from carpyncho_like.errors import CarpynchoError

if TYPE_CHECKING:  # Verifying a release needs no database.
    from carpyncho_like.repository.release_description import ReleaseDescription

MANIFEST = "manifest.json"
# The manifest's own checksum, in the form that `sha256sum --check` reads.
SEAL = "manifest.sha256"


def file_checksum(path: Path, algorithm: str = "sha256") -> str:
    """Return a file's checksum, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def write_manifest(folder: Path, about: "ReleaseDescription", row_counts: dict[Path, int]) -> None:
    """List every file of the folder, with its number of rows if it is a table, and seal that."""
    files = {}
    for name, path in _data_files(folder).items():
        files[name] = {
            "sha256": file_checksum(path),
            "bytes": path.stat().st_size,
            "rows": row_counts.get(path),
        }
    manifest = asdict(about) | {"files": files}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, default=str), "utf-8")
    (folder / SEAL).write_text(_seal(folder), "utf-8")


def differences(folder: Path) -> list[str]:
    """Return a line for each file that is missing, changed or added since the release was made."""
    has_manifest = (folder / MANIFEST).is_file()
    has_seal = (folder / SEAL).is_file()
    if not has_manifest and not has_seal:
        raise CarpynchoError(f"{folder} has no {MANIFEST}, so it is no release")
    if not has_manifest:
        return [f"missing: {MANIFEST}"]
    if not has_seal:
        return [f"missing: {SEAL}"]
    if (folder / SEAL).read_bytes() != _seal(folder).encode():
        return [f"changed: {MANIFEST} or {SEAL}"]

    listed = json.loads((folder / MANIFEST).read_text("utf-8"))["files"]
    present = _data_files(folder)
    missing = [f"missing: {name}" for name in listed if name not in present]
    changed = []
    added = []
    for name, path in present.items():
        if name not in listed:
            added.append(f"not in the manifest: {name}")
        elif file_checksum(path) != listed[name]["sha256"]:
            changed.append(f"changed: {name}")
    return missing + changed + added


def _data_files(folder: Path) -> dict[str, Path]:
    """Return every file but the manifest and its seal, by its path inside the folder."""
    files = {}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in (MANIFEST, SEAL):
            files[name] = path
    return files


def _seal(folder: Path) -> str:
    return f"{file_checksum(folder / MANIFEST)}  {MANIFEST}\n"
