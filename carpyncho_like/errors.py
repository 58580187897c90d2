"""The errors that a user can act on."""


class CarpynchoError(Exception):
    """A mistake in a file, setting or request. The message names the cause and the remedy."""


class OutageError(Exception):
    """The disk, the database or a worker gave out. Nothing is lost, and a later run goes on."""
