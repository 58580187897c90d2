"""Downloads a file whose checksum is known. It stands apart, as its libraries are slow to load."""

from pathlib import Path

import pooch
import requests

from carpyncho_like.errors import CarpynchoError


def download_file(address: str, sha256: str, path: Path) -> None:
    """Fetch the file, unless a whole copy is at `path` already."""
    pooch.get_logger().setLevel("WARNING")
    advice = "try again, or use --from FOLDER"
    try:
        pooch.retrieve(address, f"sha256:{sha256}", path.name, path.parent)
    except (requests.RequestException, ValueError) as error:
        # Pooch tells a wrong checksum by a plain ValueError; its subclasses mean a bad address.
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise CarpynchoError(f"{address}: {cause}; {advice}") from None
