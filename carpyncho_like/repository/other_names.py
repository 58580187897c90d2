"""The names that a source's star has in known catalogues and in other tiles."""

from collections import defaultdict

import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source, Twin
from carpyncho_like.catalog.queries import IDS_PER_QUERY


def read_other_names(db: sa.Connection, ids: list[int]) -> dict[int, set[str]]:
    """Return, for those of these sources that have any, their known ids and their twins' names."""
    names: dict[int, set[str]] = defaultdict(set)
    for first in range(0, len(ids), IDS_PER_QUERY):
        for query in _queries(ids[first : first + IDS_PER_QUERY]):
            for source_id, name in db.execute(query).all():
                names[source_id].add(name)
    return names


def _queries(ids: list[int]) -> list[sa.Select]:
    listed = sa.select(KnownVariable.source_id, KnownVariable.vs_id)
    has_id = KnownVariable.vs_id.is_not(None)
    twins = sa.select(Twin.source_id).where(Twin.source_id.in_(ids))
    # A catalogue names the star, though its position may have matched only one of the twins.
    listed_twins = twins.join(KnownVariable, KnownVariable.source_id == Twin.twin_id)
    return [
        listed.where(KnownVariable.source_id.in_(ids), has_id),
        listed_twins.add_columns(KnownVariable.vs_id).where(has_id),
        twins.join(Source, Source.id == Twin.twin_id).add_columns(Source.name),
    ]
