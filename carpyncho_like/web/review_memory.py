"""What a workspace remembers of a reviewer's last starts, so that an open tab outlives a restart.

A browser keeps unsaved verdicts for one port, and a token ends with its server. So a new server
takes the same port if it can, and gives its token to a tab that proves to know a recent secret.
"""

import hashlib
import os
from datetime import timedelta
from pathlib import Path

from pydantic import BaseModel, Field, NaiveDatetime, TypeAdapter, ValidationError

from carpyncho_like.catalog.database import now
from carpyncho_like.support.files import replacing

SECRET_LIFETIME = timedelta(days=7)
KEY_DIGITS = 16
OWNER_ONLY = 0o600


class Start(BaseModel):
    """One start of the server."""

    port: int = Field(ge=1, le=65535)
    resume_secret: str
    started_at: NaiveDatetime


_STARTS = TypeAdapter(list[Start])


class ReviewMemory:
    """A hidden file in the workspace. `key` stands for the workspace and the reviewer together."""

    def __init__(self, root: Path, reviewer: str) -> None:
        # With the path in the key, a copy of the workspace does not take the original's verdicts.
        self.key = hashlib.sha256(os.fsencode(f"{root}\0{reviewer}")).hexdigest()[:KEY_DIGITS]
        self.file = root / f".review-{self.key}.json"
        try:
            self._starts = _STARTS.validate_json(self.file.read_bytes())
        except (OSError, ValidationError):
            self._starts = []

    def ports(self) -> list[int]:
        """The ports of earlier starts, the latest first."""
        return [start.port for start in reversed(self._starts)]

    def resume_secrets(self, port: int) -> set[str]:
        """The secrets that recent starts on this port gave to their pages."""
        return {start.resume_secret for start in self._recent_starts() if start.port == port}

    def add(self, port: int, resume_secret: str) -> None:
        """Store this start, and forget the old ones. Raises `OSError` in a read-only workspace."""
        start = Start(port=port, resume_secret=resume_secret, started_at=now())
        with replacing(self.file) as draft:
            draft.touch(OWNER_ONLY)
            draft.write_bytes(_STARTS.dump_json([*self._recent_starts(), start], indent=2))

    def _recent_starts(self) -> list[Start]:
        return [start for start in self._starts if now() - start.started_at < SECRET_LIFETIME]
