"""Sends each endpoint one digest of what its alerts have found since it last took one."""

import json
from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa

from carpyncho_like.catalog.database import now, transaction
from carpyncho_like.catalog.models import AlertRow
from carpyncho_like.catalog.readonly import stream
from carpyncho_like.engine.alert import Alert
from carpyncho_like.engine.ledger import fingerprint
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError


def send_alerts(workspace: Workspace) -> Iterator[str]:
    """Yields what went wrong. Rows that were not delivered wait for the next run."""
    routes = {alert: alert.addresses(workspace.settings) for alert in workspace.pipeline.alerts}
    if not any(routes.values()):
        return
    from carpyncho_like.engine.alerts.endpoints import deliver

    with workspace.database.connect() as db, workspace.database.claim(db, "alerts", wait=True):
        for alert, addresses in routes.items():
            try:
                _collect(workspace, db, alert, set(map(fingerprint, addresses)))
            except CarpynchoError as error:
                yield f"alert {alert.name}: {error}"
        for address in sorted({address for addresses in routes.values() for address in addresses}):
            waiting = (AlertRow.endpoint == fingerprint(address)) & AlertRow.sent_at.is_(None)
            digest = defaultdict(list)
            for row in db.execute(
                sa.select(AlertRow).where(waiting).order_by(AlertRow.name, AlertRow.key)
            ):
                digest[row.name].append(json.loads(row.content))
            if digest and (problem := deliver(workspace, address, digest)):
                yield f"{problem}; the next run tries again"
            elif digest:
                db.execute(sa.update(AlertRow).where(waiting).values(sent_at=now()))


def _collect(workspace: Workspace, db: sa.Connection, alert: Alert, endpoints: set[str]) -> None:
    if not endpoints:
        return
    noted = sa.select(AlertRow.key, AlertRow.endpoint).where(AlertRow.name == alert.name)
    known = set(map(tuple, db.execute(noted)))
    new = {
        (str(row[0]), endpoint): json.dumps(dict(zip(names, row, strict=True)), default=str)
        for names, rows in stream(workspace.database, alert.query)
        for row in rows
        for endpoint in endpoints
        if (str(row[0]), endpoint) not in known
    }
    if new:
        values = [
            {"name": alert.name, "key": k, "endpoint": e, "content": c} for (k, e), c in new.items()
        ]
        with transaction(db):
            db.execute(sa.insert(AlertRow), values)
