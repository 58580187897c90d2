"""Who made a table, the terms of its use and how to cite it, for the headers of its files."""

import unicodedata
from collections.abc import Sequence

import pyarrow as pa

from carpyncho_like.formats.tables.arrow_output import text_metadata

CREDIT_KEYS = ("authors", "licence", "citation")


def credit_lines(
    authors: Sequence[str], licence: str | None, citation: str | None
) -> dict[str, str]:
    """Return one line for each that is stated. The writers take them as a table's metadata.

    >>> credit_lines(["Surname A.", "Surname B."], "CC-BY-4.0", None)
    {'authors': 'Surname A.; Surname B.', 'licence': 'CC-BY-4.0'}
    """
    texts = {"authors": "; ".join(authors), "licence": licence, "citation": citation}
    return {key: " ".join(text.split()) for key, text in texts.items() if text}


def credit_of(schema: pa.Schema) -> dict[str, str]:
    """Return the credits among a table's metadata."""
    return {key: line for key, line in text_metadata(schema).items() if key in CREDIT_KEYS}


def as_ascii(line: str) -> str:
    """Return a line for FITS or MRT: without accents, and with any other character escaped.

    >>> as_ascii("Córdoba")
    'Cordoba'
    """
    characters = unicodedata.normalize("NFKD", line)
    letters = "".join(part for part in characters if not unicodedata.combining(part))
    return "".join(
        letter if " " <= letter <= "~" else letter.encode("unicode_escape").decode()
        for letter in letters
    )
