"""The index and the files that Carpyncho's client, version 0.3, reads."""

import bz2
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.engine.ledger import safe_name
from carpyncho_like.formats.tables.write import write_parquet
from carpyncho_like.release.manifest import digest

_TITLES = {"features": "Features", "lc": "Time-Series", "cpy_rr_v1": "RR Lyrae candidates"}


def write_client_files(
    folder: Path,
    tiles: dict[str, Path],
    candidates: pd.DataFrame,
    training_tiles: list[str],
    base_url: str,
) -> dict[Path, int]:
    """Made from the release's own files, in `tiles`. Returns each new file's rows."""
    index: dict[str, dict[str, Any]] = {}
    rows, counts = {}, []

    def add(tile: str, catalogue: str, name: str, tables: Iterable[Any]) -> None:
        path = folder / "carpyncho" / f"{name}.parquet.bz2"
        rows[path] = _write_packed(tables, path)
        index.setdefault(tile, {})[catalogue] = {
            "hname": _TITLES[catalogue],
            "format": "BZIP2-Parquet",
            "extension": ".parquet.bz2",
            "filename": path.name,
            "url": f"{base_url.rstrip('/')}/carpyncho/{quote(path.name)}",
            "md5sum": f"{digest(path, 'md5')}  {path.name}",
            "size": path.stat().st_size,
            "records": rows[path],
        }

    (folder / "carpyncho").mkdir()
    for tile, own in tiles.items():
        add(
            tile,
            "features",
            f"features_{safe_name(tile)}",
            map(_features, _parts(own / "features.parquet")),
        )
        add(tile, "lc", f"lc_obs_{safe_name(tile)}", _points(own / "light_curves.parquet"))
        wanted = pc.field("source_id").isin(pa.array(candidates.source_id, pa.int64()))
        counts.append(
            pq.read_table(own / "features.parquet", columns=["source_id", "cnt"], filters=wanted)
        )
    stars = candidates[candidates.verdict != "rejected"].merge(pa.concat_tables(counts).to_pandas())
    stars = stars.sort_values("probability", ascending=False, kind="stable")
    names = {
        "source_id": "id",
        "tile": "tile",
        "cnt": "cnt",
        "ra": "ra_k",
        "dec": "dec_k",
        "probability": "prob",
    }
    add(
        "others",
        "cpy_rr_v1",
        "cpy_rr_v1",
        [stars[list(names)].rename(columns=names).assign(tsample=", ".join(training_tiles))],
    )
    (folder / "index.json").write_text(json.dumps(index, indent=1), "utf-8")
    return rows


def _parts(path: Path) -> Iterator[pa.Table]:
    file = pq.ParquetFile(path)
    return (file.read_row_group(group) for group in range(file.num_row_groups))


def _features(table: pa.Table) -> pa.Table:
    table = table.filter(table["Mean"].is_valid())
    columns = {
        "id": table["source_id"],
        "cnt": table["cnt"],
        "ra_k": table["ra"],
        "dec_k": table["dec"],
    }
    columns |= {name: table[name].fill_null("") for name in ("vs_type", "vs_catalog")}
    return pa.table(columns | {name: table[name] for name in RELEASED_FEATURES})


def _points(path: Path) -> Iterator[pa.Table]:
    """Pawprints are numbered as they first appear, and an imported point has number 0."""
    numbers: dict[str, int] = {}
    detections = np.zeros(2**15, np.int64)
    for table in _parts(path):
        table = table.filter(pc.equal(table["band"].cast(pa.string()), "Ks"))
        codes, names = pd.factorize(table["pawprint"].to_pandas())
        pawprint = np.array([*(numbers.setdefault(name, len(numbers) + 1) for name in names), 0])[
            codes
        ]
        row = detections[pawprint] + pd.Series(pawprint).groupby(pawprint).cumcount().to_numpy() + 1
        detections += np.bincount(pawprint, minlength=len(detections))
        yield pa.table(
            {
                "bm_src_id": table["source_id"],
                "pwp_id": pawprint,
                "pwp_stack_src_id": 3 * 10**15 + pawprint * 10**8 + row,
                "pwp_stack_src_hjd": table["hmjd"],
                "pwp_stack_src_mag3": table["mag"],
                "pwp_stack_src_mag_err3": table["err"],
            }
        )


def _write_packed(tables: Iterable[Any], path: Path) -> int:
    """As one bzip2 stream, which is all that the client can read."""
    rows = write_parquet(tables, plain := path.with_suffix(""))
    with plain.open("rb") as source, bz2.open(path, "wb", 1) as packed:
        shutil.copyfileobj(source, packed)
    plain.unlink()
    return rows
