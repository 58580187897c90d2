"""Loads a relationship for many objects at once, when it is first used on one of them.

A loop over 10,000 stars that reads each one's curves so takes two queries, while a query that
never looks at curves loads none.
"""

from collections import defaultdict
from itertools import dropwhile, islice
from typing import Any

import sqlalchemy as sa
from sqlalchemy.orm import InstanceState, ORMExecuteState, RelationshipProperty, Session
from sqlalchemy.orm.attributes import set_committed_value

# Under SQLite's limit of 32,766 values in a statement.
OBJECTS_PER_QUERY = 10_000


class BatchingSession(Session):
    """A session whose lazy loads also serve the objects that were loaded after the one in hand."""


@sa.event.listens_for(BatchingSession, "do_orm_execute")
def _load_for_the_following(execution: ORMExecuteState) -> None:
    """The object in hand is left to SQLAlchemy's own lazy load, which follows this."""
    first = execution.lazy_loaded_from if execution.is_select else None
    if first is None or not execution.loader_strategy_path:
        return
    relationship = execution.loader_strategy_path[-1]
    if not isinstance(relationship, RelationshipProperty):
        return
    own_column, their_column = relationship.local_remote_pairs[0]
    own_key = str(own_column.key)
    following = _following(execution.session, first, relationship, own_key)
    if not following:
        return

    target = relationship.entity
    keys = {state.dict[own_key] for state in following}
    query: Any = sa.select(their_column, target).where(their_column.in_(keys))
    if relationship.secondary is not None:
        query = query.where(relationship.secondaryjoin)
    related = defaultdict(list)
    for key, member in execution.session.execute(query.order_by(*relationship.order_by or ())):
        related[key].append(member)
    for state in following:
        members = related[state.dict[own_key]]
        value = members if relationship.uselist else next(iter(members), None)
        set_committed_value(state.obj(), relationship.key, value)


def _following(
    session: Session, first: InstanceState[Any], relationship: RelationshipProperty[Any], key: str
) -> list[InstanceState[Any]]:
    """The objects after `first` that lack the relationship, and were loaded with no options.

    Options may filter or forbid a relationship, and are SQLAlchemy's to follow.
    """
    from_first = dropwhile(lambda state: state is not first, session.identity_map.all_states())
    lacking = (
        state
        for state in islice(from_first, 1, None)
        if state.mapper is first.mapper
        and relationship.key not in state.dict
        and key in state.dict
        and not (state.modified or _restricts(state, relationship))
    )
    return list(islice(lacking, OBJECTS_PER_QUERY))


def _restricts(state: InstanceState[Any], relationship: RelationshipProperty[Any]) -> bool:
    has_own_loader = relationship.key in state.callables
    is_filtered = any(isinstance(o, sa.orm.LoaderCriteriaOption) for o in state.load_options)
    return has_own_loader or is_filtered
