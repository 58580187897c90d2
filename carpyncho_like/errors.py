"""The errors that a user can act on."""


class CarpynchoError(Exception):
    """A mistake in a file, setting or request. The message names the cause and the remedy."""
