"""Tags a tile's sources with the known variables that they are."""

from typing import Any

import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source
from carpyncho_like.engine.ledger import WHOLE_TILE, Ledger
from carpyncho_like.engine.step import Job, Rows, Step
from carpyncho_like.engine.workspace import Workspace

GIVEN = "(given)"  # Unlike the name of any catalogue's file.


class Tag(Step):
    name = "tag"
    version = 2
    needs = ("positions", "types", "known")
    settings = ("KNOWN_PRIORITY", "KNOWN_TYPES")
    per_batch = False
    tables = (KnownVariable,)

    def plan(self, workspace: Workspace, ledger: Ledger) -> dict[str, object]:
        needed = [ledger.digests[name] for name in self.needs]
        return {WHOLE_TILE: needed} if ledger.digests["positions"] else {}

    def read(self, job: Job, db: sa.Connection) -> Any:
        from carpyncho_like.repository.sources import read_sources

        return read_sources(db, job.sources & Source.vs_type.is_not(None), "id", "vs_type")

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        from carpyncho_like.formats.store.position_index import load_positions
        from carpyncho_like.science.core.star_types import (
            NO_STATED_TYPE,
            is_vague,
            rr_lyrae_subtype,
        )

        sources = load_positions(job.stored("positions"))
        given = inputs.rename(columns={"id": "source_id"}).assign(catalog=GIVEN)
        tags = [given.assign(vs_id=pd.Series(dtype="str"), period=float("nan"))]
        periods = [tags[0][["vs_id", "period"]]]
        for key in job.digests["known"]:
            known = pd.read_parquet(job.stored("known", key))
            if stated := job.workspace.settings.KNOWN_TYPES.get(key):
                known["vs_type"] = known.vs_type.replace(NO_STATED_TYPE, stated)
            source, row = sources.index.match(known.ra, known.dec)
            tags.append(
                known.iloc[row].drop(columns=["ra", "dec"]).assign(source_id=sources.ids[source])
            )
            periods.append(
                known.loc[known.vs_id.str.startswith("OGLE-"), ["vs_id", "period"]].dropna()
            )
        found = pd.concat(tags, ignore_index=True)
        # OGLE keeps its periods in files of their own.
        by_id = pd.concat(periods).dropna().groupby("vs_id").period.first()
        found["period"] = found.period.fillna(found.vs_id.map(by_id).astype(float))

        order = [GIVEN, *job.workspace.settings.KNOWN_PRIORITY]
        found["rank"] = [
            order.index(name) if name in order else len(order) for name in found.catalog
        ]
        # A list that says less never hides the type that another gives.
        found["vague"] = is_vague(found.vs_type) & found.catalog.ne(GIVEN)
        found["typeless"] = found.vague & found.vs_type.eq(NO_STATED_TYPE)
        found["no_subtype"] = rr_lyrae_subtype(found.vs_type).eq("RR")
        precedence = ["vague", "typeless", "rank", "no_subtype"]
        found = found.sort_values(["source_id", *precedence, "catalog"], kind="stable")
        found = found.drop_duplicates(["source_id", "catalog"]).drop(columns=precedence)
        # Where the next catalogue agrees with a given type, it leads with its id and period.
        kind = rr_lyrae_subtype(found.vs_type).fillna(found.vs_type)
        found = found[found.catalog.ne(GIVEN) | kind.ne(kind.groupby(found.source_id).shift(-1))]
        return {KnownVariable: found.assign(is_best=~found.duplicated("source_id"))}
