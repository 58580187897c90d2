"""Light curves in their packed form against JSON arrays: size, writing and reading, on SQLite."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.tools import real_cadence_curves, seconds, show
from carpyncho_like.catalog.points import pack_points, unpack_points
from carpyncho_like.science.core.curves import Curves

STARS = 5000


def main(folder: Path) -> None:
    curves = real_cadence_curves(STARS)
    _measure(folder, "packed", partial(_packed, curves), unpack_points)
    _measure(folder, "JSON", partial(_as_json, curves), _from_json)


def _measure(
    folder: Path, form: str, encode: Callable[[], Sequence[object]], decode: Callable[..., object]
) -> None:
    path = folder / f"{form}.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE curve (points)")

        def write() -> None:
            with db:
                db.execute("DELETE FROM curve")
                db.executemany("INSERT INTO curve VALUES (?)", [(value,) for value in encode()])

        def read() -> None:
            decode([row[0] for row in db.execute("SELECT points FROM curve")])

        show(f"{STARS:,} curves, {form}: writing", f"{seconds(write) * 1e3:.0f} ms")
        show(f"{STARS:,} curves, {form}: reading", f"{seconds(read) * 1e3:.0f} ms")
    show(f"{STARS:,} curves, {form}: size", f"{path.stat().st_size / 1e6:.1f} MB")


def _packed(curves: Curves) -> list[bytes]:
    return pack_points(curves.starts, curves.hmjd, curves.mag, curves.err, curves.origin)


def _as_json(curves: Curves) -> list[str]:
    """An array for each field, and magnitudes as fine as the packed ones: JSON's best case."""
    fields = [curves.hmjd, curves.mag.round(6), curves.err.round(6), curves.origin]
    texts = []
    for first, stop in pairwise(curves.starts):
        arrays = [field[first:stop].tolist() for field in fields]
        texts.append(json.dumps(arrays, separators=(",", ":")))
    return texts


def _from_json(texts: list[str]) -> np.ndarray:
    return np.concatenate([np.array(json.loads(text)) for text in texts], axis=1)
