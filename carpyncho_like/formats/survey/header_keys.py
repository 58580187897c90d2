"""Reads the values in a catalogue's headers, and refuses those that are missing or impossible."""

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.survey.fits_tables import Header, parse_number


class Keys:
    """Looks a key up in several headers in turn, such as a chip's and then the primary one.

    A key may have several names, as CASU's versions differ. Errors give the first.

    >>> Keys({"EXPOSED": "4.0"}, {"EXPTIME": "8.0"}).number("EXPTIME", "EXPOSED")
    4.0
    """

    def __init__(self, *headers: Header) -> None:
        self._headers = headers

    def text(self, *names: str) -> str | None:
        """Return the first value that is not empty, or None."""
        for header in self._headers:
            for name in names:
                if header.get(name):
                    return header[name]
        return None

    def number(self, *names: str, default: float | None = None) -> float:
        """Return the value as a number. Without a default, the key must be there."""
        value = self.text(*names)
        if value is None:
            if default is None:
                raise missing_key_error(names[0])
            return default
        try:
            return parse_number(value)
        except ValueError:
            raise CarpynchoError(f"its {names[0]} is {value!r}, not a number") from None

    def number_within(self, limits: tuple[float, float], *names: str) -> float:
        """Return the value as a number, which must be there and within the limits."""
        value = self.number(*names)
        low, high = limits
        if not low <= value <= high:
            raise CarpynchoError(
                f"it has no valid {names[0]}: {value:g} is not between {low:g} and {high:g}"
            )
        return value


def missing_key_error(name: str) -> CarpynchoError:
    """Make the error for a key that every pawprint has."""
    return CarpynchoError(f"its headers lack {name}; is it a CASU pawprint catalogue?")
