"""A star as the scripts of static/star/ take it. A release holds one for each of its variables."""

import math
from collections import defaultdict
from datetime import datetime

import numpy as np
import sqlalchemy as sa

from carpyncho_like.catalog.models import Distance, Fit, KnownVariable
from carpyncho_like.catalog.models.features import feature
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.candidates import COLUMNS
from carpyncho_like.repository.star_view import BandView, Model, Star, read_stars
from carpyncho_like.science.core.visits import ERROR_FLOOR_MAG
from carpyncho_like.science.evidence.names import APERIODIC_ACCOUNTS, PERIODIC_ACCOUNTS

# Points go as whole numbers of these ticks, each less the one before, which keeps them short.
# static/star/curves.js undoes that.
TICKS_PER_DAY = 1_000_000
TICKS_PER_MAG = 10_000
MODEL_DECIMALS = 5
# What a release's tables have beyond the row of `catalog`.
FIT_COLUMNS = [column.name for column in COLUMNS if column.table is Fit.__table__]
DISTANCE_COLUMNS = [column.name for column in COLUMNS if column.table is Distance.__table__]
# What is sent of each account, in this order, and to how many decimals.
DECIMALS_OF_QUANTITIES = {"evidence": 1, "period": 8, "amplitude": 3}

Json = dict[str, object]


def stars_data(workspace: Workspace, db: sa.Connection, ids: list[int]) -> dict[int, Json]:
    """Return all that the page shows of each of these sources that exists, ready for JSON."""
    known = _read_known(db, ids)
    evidence = _read_evidence(db, ids)
    distance_errors = _read_distance_errors(db, ids)
    data = {}
    for source_id, star in read_stars(workspace, db, ids).items():
        fit = {name: _plain(getattr(star.fit, name)) for name in FIT_COLUMNS if star.fit}
        data[source_id] = {
            "row": _row(star),
            "fit": fit | distance_errors.get(source_id, {}),
            "known": known.get(source_id, []),
            "evidence": evidence.get(source_id, {}),
            "epoch": round(float(star.epoch), 7),
            "time_label": star.time_label,
            "searched_days": list(star.periods),
            "visit_days": star.periods.visit_days,
            "error_floor_mag": ERROR_FLOOR_MAG,
            "bands": [_band(view) for view in star.bands if len(view.kept)],
        }
    return data


def _row(star: Star) -> Json:
    row = {name: _plain(value) for name, value in star.row._asdict().items()}
    # JavaScript would round a number this long.
    return row | {"source_id": str(star.row.source_id)}


def _plain(value: object) -> object:
    """JSON has no dates, NaN or infinity."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, datetime) else value


def _band(view: BandView) -> Json:
    curve = view.curve
    return {
        "band": view.band,
        "time_steps": _steps(curve.hmjd * TICKS_PER_DAY),
        "mag_steps": _steps(curve.mag * TICKS_PER_MAG),
        "err_steps": _steps(np.maximum(curve.err * TICKS_PER_MAG, 1)),
        "clipped": np.flatnonzero(~view.kept).tolist(),
        "model": _model(view.model) if view.model else None,
    }


def _steps(ticks: np.ndarray) -> list[int]:
    steps = np.rint(ticks).astype(np.int64)
    steps[1:] = steps[1:] - steps[:-1]
    return steps.tolist()


def _model(model: Model) -> Json:
    waves = model.waves.round(MODEL_DECIMALS).tolist()
    while waves[-2:] == [0, 0]:
        del waves[-2:]
    return {"kind": model.kind, "level": round(float(model.level), MODEL_DECIMALS), "waves": waves}


def _read_known(db: sa.Connection, ids: list[int]) -> dict[int, list[Json]]:
    """Each star's entries in the catalogues of known variables, the one that counts first."""
    query = sa.select(KnownVariable.__table__).where(KnownVariable.source_id.in_(ids))
    known = defaultdict(list)
    for entry in db.execute(query.order_by(KnownVariable.is_best.desc(), KnownVariable.catalog)):
        known[entry.source_id].append(
            {
                "catalog": entry.catalog,
                "id": entry.vs_id,
                "type": entry.vs_type,
                "period": _plain(entry.period),
            }
        )
    return known


def _read_evidence(db: sa.Connection, ids: list[int]) -> dict[int, Json]:
    """For each account that was weighed: its evidence and, if it is periodic, what it found."""
    quantities_of = {account: list(DECIMALS_OF_QUANTITIES) for account in PERIODIC_ACCOUNTS}
    quantities_of |= {account: ["evidence"] for account in APERIODIC_ACCOUNTS}
    names = [f"{name}_{account}" for account in quantities_of for name in quantities_of[account]]
    query = sa.select(feature.c.source_id, *feature.c[*names]).where(feature.c.source_id.in_(ids))
    evidence: dict[int, Json] = defaultdict(dict)
    for row in db.execute(query).mappings():
        for account, quantities in quantities_of.items():
            found = [
                _rounded(row[f"{name}_{account}"], DECIMALS_OF_QUANTITIES[name])
                for name in quantities
            ]
            if found[0] is not None:
                evidence[row["source_id"]][account] = found
    return evidence


def _rounded(value: float | None, decimals: int) -> float | None:
    return round(value, decimals) if value is not None and math.isfinite(value) else None


def _read_distance_errors(db: sa.Connection, ids: list[int]) -> dict[int, Json]:
    columns = Distance.__table__.c[*DISTANCE_COLUMNS]
    query = sa.select(Distance.source_id, *columns).where(Distance.source_id.in_(ids))
    return {
        row.source_id: {name: _plain(getattr(row, name)) for name in DISTANCE_COLUMNS}
        for row in db.execute(query)
    }
