"""The index and the files that Carpyncho's client, version 0.3, reads."""

import bz2
import json
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from carpyncho_like.catalog.models.features import RELEASED_FEATURES
from carpyncho_like.engine.ledger import safe_name
from carpyncho_like.formats.tables import arrow_output, astropy_parquet
from carpyncho_like.release.manifest import file_checksum
from carpyncho_like.release.tile_tables import FEATURES_FILE, LIGHT_CURVES_FILE

CLIENT_FOLDER = "carpyncho"
ENDING = ".parquet.bz2"
# The client's name of each kind of table, with its title.
_TITLES = {"features": "Features", "lc": "Time-Series", "cpy_rr_v1": "RR Lyrae candidates"}
# The client's names for the columns of the candidates.
_CANDIDATE_COLUMNS = {
    "source_id": "id",
    "tile": "tile",
    "cnt": "cnt",
    "ra": "ra_k",
    "dec": "dec_k",
    "probability": "prob",
}
# As in Carpyncho, a detection's id is the digit 3, 7 digits of its pawprint, and 8 of its number.
DETECTION_ID_BASE = 3 * 10**15
DETECTIONS_PER_PAWPRINT = 10**8
IMPORTED_PAWPRINT = 0
# Parquet is compressed already, so a higher level would only take longer.
BZIP2_LEVEL = 1


def write_client_files(
    folder: Path,
    tile_folders: dict[str, Path],
    candidates: pd.DataFrame,
    training_tiles: list[str],
    base_url: str,
) -> dict[Path, int]:
    """Make the client's files from the release's own, and return the rows of each new file."""
    index = _Index(folder / CLIENT_FOLDER, f"{base_url.rstrip('/')}/{CLIENT_FOLDER}")
    for tile, tile_folder in tile_folders.items():
        features = map(_client_features, _row_groups(tile_folder / FEATURES_FILE))
        index.add(tile, "features", f"features_{safe_name(tile)}", features)
        points = _client_points(tile_folder / LIGHT_CURVES_FILE)
        index.add(tile, "lc", f"lc_obs_{safe_name(tile)}", points)
    stars = _client_candidates(candidates, tile_folders.values())
    stars = stars.assign(tsample=", ".join(training_tiles))
    index.add("others", "cpy_rr_v1", "cpy_rr_v1", [stars])
    (folder / "index.json").write_text(json.dumps(index.entries, indent=1), "utf-8")
    return index.row_counts


class _Index:
    """Writes the client's tables, and keeps the entry of each for `index.json`."""

    def __init__(self, folder: Path, url: str) -> None:
        folder.mkdir()
        self.folder = folder
        self.url = url
        self.entries: dict[str, dict[str, object]] = {}
        self.row_counts: dict[Path, int] = {}

    def add(
        self, tile: str, kind: str, stem: str, parts: Iterable[pa.Table | pd.DataFrame]
    ) -> None:
        """Write one table as a single bzip2 stream, which is all that the client can read."""
        path = self.folder / f"{stem}{ENDING}"
        plain_path = path.with_suffix("")
        tables = map(arrow_output.from_frame, parts)
        self.row_counts[path] = astropy_parquet.write(tables, plain_path)
        with plain_path.open("rb") as plain, bz2.open(path, "wb", BZIP2_LEVEL) as compressed:
            shutil.copyfileobj(plain, compressed)
        plain_path.unlink()
        self.entries.setdefault(tile, {})[kind] = {
            "hname": _TITLES[kind],
            "format": "BZIP2-Parquet",
            "extension": ENDING,
            "filename": path.name,
            "url": f"{self.url}/{quote(path.name)}",
            "md5sum": f"{file_checksum(path, 'md5')}  {path.name}",
            "size": path.stat().st_size,
            "records": self.row_counts[path],
        }


def _row_groups(path: Path) -> Iterator[pa.Table]:
    file = pq.ParquetFile(path)
    return (file.read_row_group(group) for group in range(file.num_row_groups))


def _client_candidates(candidates: pd.DataFrame, tile_folders: Iterable[Path]) -> pd.DataFrame:
    """Return the candidates that no reviewer has rejected or retyped, the most probable first."""
    is_wanted = pc.field("source_id").isin(pa.array(candidates.source_id, pa.int64()))
    point_counts = [
        pq.read_table(folder / FEATURES_FILE, columns=["source_id", "cnt"], filters=is_wanted)
        for folder in tile_folders
    ]
    stars = candidates[(candidates.verdict != "rejected") & candidates.subtype.notna()]
    stars = stars.merge(pa.concat_tables(point_counts).to_pandas(), on="source_id")
    stars = stars.sort_values("probability", ascending=False, kind="stable")
    return stars[list(_CANDIDATE_COLUMNS)].rename(columns=_CANDIDATE_COLUMNS)


def _client_features(table: pa.Table) -> pa.Table:
    """Return the sources that have features, under the client's column names."""
    table = table.filter(table["Mean"].is_valid())
    labels = {
        "id": table["source_id"],
        "cnt": table["cnt"],
        "ra_k": table["ra"],
        "dec_k": table["dec"],
        "vs_type": table["vs_type"].fill_null(""),
        "vs_catalog": table["vs_catalog"].fill_null(""),
    }
    return pa.table(labels | {name: table[name] for name in RELEASED_FEATURES})


def _client_points(path: Path) -> Iterator[pa.Table]:
    """Yield the Ks points. Pawprints and their detections count from 1, as they first appear."""
    pawprint_numbers: dict[str, int] = {}
    detections_so_far = np.zeros(1, np.int64)
    for table in _row_groups(path):
        table = table.filter(pc.equal(table["band"].cast(pa.string()), "Ks"))
        codes, names = pd.factorize(table["pawprint"].to_pandas())
        numbers = [pawprint_numbers.setdefault(name, len(pawprint_numbers) + 1) for name in names]
        # A point with no pawprint has the code -1, which picks the last number.
        pawprint = np.array([*numbers, IMPORTED_PAWPRINT])[codes]

        new_pawprints = len(pawprint_numbers) + 1 - len(detections_so_far)
        detections_so_far = np.pad(detections_so_far, (0, new_pawprints))
        earlier_in_table = pd.Series(pawprint).groupby(pawprint).cumcount().to_numpy()
        detection = detections_so_far[pawprint] + earlier_in_table + 1
        detections_so_far += np.bincount(pawprint, minlength=len(detections_so_far))
        detection_id = DETECTION_ID_BASE + pawprint * DETECTIONS_PER_PAWPRINT + detection
        yield pa.table(
            {
                "bm_src_id": table["source_id"],
                "pwp_id": pawprint,
                "pwp_stack_src_id": detection_id,
                "pwp_stack_src_hjd": table["hmjd"],
                "pwp_stack_src_mag3": table["mag"],
                "pwp_stack_src_mag_err3": table["err"],
            }
        )
