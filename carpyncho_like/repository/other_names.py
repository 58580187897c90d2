"""The names by which a star is known, beside its own."""

from collections import defaultdict

import sqlalchemy as sa

from carpyncho_like.catalog.models import KnownVariable, Source, Twin


def read_other_names(db: sa.Connection) -> dict[int, set[str]]:
    """Return, by source id, its ids in every known catalogue, and the names of its twins."""
    has_id = KnownVariable.vs_id.is_not(None)
    listed = sa.select(KnownVariable.source_id, KnownVariable.vs_id).where(has_id)
    # A catalogue names the star, though its position may have matched only one of the twins.
    listed_twins = (
        sa.select(Twin.twin_id, KnownVariable.vs_id)
        .join(KnownVariable, KnownVariable.source_id == Twin.source_id)
        .where(has_id)
    )
    named_twins = sa.select(Twin.twin_id, Source.name).join(Source, Source.id == Twin.source_id)

    names = defaultdict(set)
    for source_id, name in db.execute(sa.union_all(listed, listed_twins, named_twins)):
        names[source_id].add(name)
    return names
