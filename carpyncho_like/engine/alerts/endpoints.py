"""Delivers a digest to a file, a mailbox or a webhook."""

import io
import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any
from urllib.parse import unquote, urlsplit

import requests

from carpyncho_like.catalog.database import now
from carpyncho_like.engine.outputs import check_output
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

TIMEOUT_SECONDS = 10
ROWS_IN_A_MESSAGE = 200
# The new rows of each alert.
Digest = dict[str, list[dict[str, Any]]]


def deliver(workspace: Workspace, address: str, digest: Digest) -> str | None:
    """Returns what went wrong, without the parts of an address that may be secret."""
    counts = ", ".join(f"{len(rows)} {name.replace('_', ' ')}" for name, rows in digest.items())
    subject = f"carpyncho-like, {workspace.root.name}: {counts}"
    place = "an endpoint"
    try:
        if address.startswith(("http://", "https://")):
            place = f"the webhook at {urlsplit(address).hostname}"
            body: dict[str, Any] = {
                "text": _text(subject, digest, ROWS_IN_A_MESSAGE),
                "alerts": digest,
            }
            reply = requests.post(
                address, json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False
            )
            if reply.status_code >= 300:
                return f"{place} answered {reply.status_code}"
        elif address.startswith("mailto:"):
            place = address
            _mail(workspace, address.removeprefix("mailto:"), subject, digest)
        elif "://" in address:
            return "an address in ALERT_TO must be a file, mailto:, http:// or https://"
        else:
            place = address
            check_output(workspace.root / address, [], workspace)
            with (workspace.root / address).open("a", encoding="utf-8") as file:
                file.write(_text(f"{now():%Y-%m-%d %H:%M:%S} {subject}", digest, None) + "\n")
    except CarpynchoError as error:
        return f"alerts: {error}"
    except (OSError, ValueError) as error:
        return f"{place} took no alerts ({type(error).__name__})"
    return None


def _text(title: str, digest: Digest, limit: int | None) -> str:
    text = io.StringIO()
    print(title, file=text)
    for name, rows in digest.items():
        print(f"\n{name}", file=text)
        for row in rows[:limit]:
            print(
                " ",
                *(f"{key}={value!r}" for key, value in row.items() if value is not None),
                file=text,
            )
        if limit and len(rows) > limit:
            print(f"  and {len(rows) - limit} more, in the table `alert`", file=text)
    return text.getvalue()


def _mail(workspace: Workspace, recipient: str, subject: str, digest: Digest) -> None:
    message = EmailMessage()
    url = urlsplit(workspace.settings.SMTP_URL.get_secret_value())
    message["From"] = workspace.settings.MAIL_FROM
    message["To"] = recipient
    message["Subject"] = subject
    message["Date"] = formatdate()
    message.set_content(_text(subject, digest, ROWS_IN_A_MESSAGE))
    address = (url.hostname or "", url.port or 0)
    context = ssl.create_default_context()
    if url.scheme == "smtps":
        server: smtplib.SMTP = smtplib.SMTP_SSL(*address, timeout=TIMEOUT_SECONDS, context=context)
    else:
        server = smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    with server:
        if url.username:
            if url.scheme != "smtps":
                server.starttls(context=context)  # A password never travels in the clear.
            server.login(unquote(url.username), unquote(url.password or ""))
        server.send_message(message)
