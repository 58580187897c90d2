"""Sends each endpoint one message with what its alerts have found since it last took one."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import AlertRow
from carpyncho_like.catalog.readonly import stream
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.alerts import endpoints
from carpyncho_like.engine.ledger import fingerprint
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError


def send_alerts(workspace: Workspace) -> Iterator[str]:
    """Send what is new, and yield what went wrong. Undelivered rows wait for the next run."""
    routes = {alert: alert.addresses(workspace.settings) for alert in workspace.pipeline.alerts}
    all_addresses = {address for addresses in routes.values() for address in addresses}
    if not all_addresses:
        return
    with workspace.database.connect() as db, workspace.database.claim(db, "alerts", wait=True):
        for alert, addresses in routes.items():
            try:
                _queue_new_rows(workspace, db, alert, addresses)
            except CarpynchoError as error:
                yield f"alert {alert.name}: {error}"
        for address in sorted(all_addresses):
            problem = _send_queued_rows(workspace, db, address)
            if problem:
                yield f"{problem}; the next run tries again"


def _endpoint_of(address: str) -> str:
    """An address may hold a secret, so the table `alert` keeps only its hash."""
    return fingerprint(address)


def _queue_new_rows(
    workspace: Workspace, db: sa.Connection, alert: Alert, addresses: Sequence[str]
) -> None:
    """Run the alert's query, and store each row for each endpoint that has not had it."""
    if not addresses:
        return
    wanted = {_endpoint_of(address) for address in addresses}
    stored = sa.select(AlertRow.key, AlertRow.endpoint).where(AlertRow.name == alert.name)
    known = {(row.key, row.endpoint) for row in db.execute(stored)}
    new = {}
    for names, rows in stream(workspace.database, alert.query):
        for row in rows:
            key = str(row[0])
            for endpoint in wanted:
                if (key, endpoint) not in known:
                    new[key, endpoint] = {
                        "name": alert.name,
                        "key": key,
                        "endpoint": endpoint,
                        "content": json.dumps(dict(zip(names, row, strict=True)), default=str),
                    }
    if new:
        with transaction(db):
            db.execute(sa.insert(AlertRow), list(new.values()))


def _send_queued_rows(workspace: Workspace, db: sa.Connection, address: str) -> str | None:
    """Returns what went wrong, if anything did."""
    is_queued = (AlertRow.endpoint == _endpoint_of(address)) & AlertRow.sent_at.is_(None)
    queued = sa.select(AlertRow).where(is_queued).order_by(AlertRow.name, AlertRow.key)
    news: endpoints.News = defaultdict(list)
    for row in db.execute(queued):
        news[row.name].append(json.loads(row.content))
    if not news:
        return None
    problem = endpoints.deliver(workspace, address, news)
    if problem is None:
        db.execute(sa.update(AlertRow).where(is_queued).values(sent_at=now()))
    return problem
