"""An alert is a query and its endpoints."""

from collections.abc import Sequence
from typing import ClassVar

from carpyncho_like.config import Settings


class Alert:
    """After each run, every row of `query` is reported once. Its first column tells rows apart."""

    name: ClassVar[str]
    query: ClassVar[str]
    # Addresses as in ALERT_TO, which is used where there are none.
    to: ClassVar[Sequence[str]] = ()

    def addresses(self, settings: Settings) -> Sequence[str]:
        """Where this alert's rows are sent."""
        return self.to or [address.get_secret_value() for address in settings.ALERT_TO]
