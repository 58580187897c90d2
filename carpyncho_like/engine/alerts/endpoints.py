"""Delivers the alerts' news to a file, a mailbox or a webhook."""

import smtplib
import ssl
from email.message import EmailMessage
from email.utils import formatdate
from http import HTTPStatus
from urllib.parse import unquote, urlsplit

import requests

from carpyncho_like.catalog.database import now
from carpyncho_like.engine.outputs import check_output
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.errors import CarpynchoError

TIMEOUT_SECONDS = 10
# For each alert, in the text of a mail or a webhook's message. A file gets all rows.
ROWS_IN_A_MESSAGE = 200
# The new rows of each alert, by the alert's name. A row has a value for each column of the query.
News = dict[str, list[dict[str, object]]]


def deliver(workspace: Workspace, address: str, news: News) -> str | None:
    """Send one message. Returns what went wrong, without the secret parts of the address."""
    counts = ", ".join(f"{len(rows)} {name.replace('_', ' ')}" for name, rows in news.items())
    subject = f"carpyncho-like, {workspace.root.name}: {counts}"
    place = "an endpoint"
    try:
        if address.startswith(("http://", "https://")):
            place = f"the webhook at {urlsplit(address).hostname}"
            status = _post(address, subject, news)
            if status >= HTTPStatus.MULTIPLE_CHOICES:  # A redirection or an error.
                return f"{place} answered {status}"
        elif address.startswith("mailto:"):
            place = address
            _mail(workspace, address.removeprefix("mailto:"), subject, news)
        elif "://" in address:
            return "an address in ALERT_TO must be a file, mailto:, http:// or https://"
        else:
            place = address
            _append(workspace, address, subject, news)
    except CarpynchoError as error:
        return f"alerts: {error}"
    except (OSError, ValueError) as error:
        return f"{place} took no alerts ({type(error).__name__})"
    return None


def _text(title: str, news: News, max_rows: int | None) -> str:
    lines = [title]
    for name, rows in news.items():
        lines += ["", name]
        for row in rows[:max_rows]:
            cells = [f"{column}={value!r}" for column, value in row.items() if value is not None]
            lines.append("  " + " ".join(cells))
        if max_rows and len(rows) > max_rows:
            lines.append(f"  and {len(rows) - max_rows} more, in the table `alert`")
    return "\n".join(lines) + "\n"


def _post(url: str, subject: str, news: News) -> int:
    """Returns the HTTP status of the reply."""
    text = _text(subject, news, ROWS_IN_A_MESSAGE)
    body: dict = {"text": text, "alerts": news}
    reply = requests.post(url, json=body, timeout=TIMEOUT_SECONDS, allow_redirects=False)
    return reply.status_code


def _append(workspace: Workspace, filename: str, subject: str, news: News) -> None:
    path = workspace.root / filename
    check_output(path, [], workspace)
    title = f"{now():%Y-%m-%d %H:%M:%S} {subject}"
    with path.open("a", encoding="utf-8") as file:
        file.write(_text(title, news, max_rows=None) + "\n")


def _mail(workspace: Workspace, recipient: str, subject: str, news: News) -> None:
    message = EmailMessage()
    url = urlsplit(workspace.settings.SMTP_URL.get_secret_value())
    message["From"] = workspace.settings.MAIL_FROM
    message["To"] = recipient
    message["Subject"] = subject
    message["Date"] = formatdate()
    message.set_content(_text(subject, news, ROWS_IN_A_MESSAGE))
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
