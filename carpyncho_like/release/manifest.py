"""Lists a release's files with their checksums, and checks a folder against that list."""

import hashlib
import json
from pathlib import Path
from typing import Any

from carpyncho_like.errors import CarpynchoError

MANIFEST, SEAL = "manifest.json", "manifest.sha256"


def digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def write_manifest(folder: Path, description: dict[str, Any], rows: dict[Path, int]) -> str:
    """Returns the manifest's own checksum, which is stored beside it."""
    files = {
        name: {"sha256": digest(path), "bytes": path.stat().st_size, "rows": rows.get(path)}
        for name, path in _files(folder).items()
    }
    (folder / MANIFEST).write_text(
        json.dumps(description | {"files": files}, indent=1, default=str), "utf-8"
    )
    (folder / SEAL).write_text(_seal(folder), "utf-8")
    return digest(folder / MANIFEST)


def differences(folder: Path) -> list[str]:
    if not ((folder / MANIFEST).is_file() or (folder / SEAL).is_file()):
        raise CarpynchoError(f"{folder} has no {MANIFEST}, so it is no release")
    if missing := [name for name in (MANIFEST, SEAL) if not (folder / name).is_file()]:
        return [f"missing: {missing[0]}"]
    if (folder / SEAL).read_bytes() != _seal(folder).encode():
        return [f"changed: {MANIFEST} or {SEAL}"]
    listed = json.loads((folder / MANIFEST).read_text("utf-8"))["files"]
    present = _files(folder)
    return [
        *(f"missing: {name}" for name in listed if name not in present),
        *(
            f"changed: {n}"
            for n, path in present.items()
            if n in listed and digest(path) != listed[n]["sha256"]
        ),
        *(f"not in the manifest: {name}" for name in present if name not in listed),
    ]


def _files(folder: Path) -> dict[str, Path]:
    found = {
        path.relative_to(folder).as_posix(): path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    return {name: path for name, path in found.items() if name not in (MANIFEST, SEAL)}


def _seal(folder: Path) -> str:
    return f"{digest(folder / MANIFEST)}  {MANIFEST}\n"
