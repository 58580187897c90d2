"""The trained models that Hajdu et al. (2018) published, under the MIT licence."""

import hashlib
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.science.rrlyrae.metallicity import (
    JURCSIK_SCALE,
    PAPERS_INPUTS,
    SCALE_OFFSETS_DEX,
    Networks,
    RRabModel,
)
from carpyncho_like.science.rrlyrae.shapes import Shapes

NAME = "hajdu2018"
URL = "https://raw.githubusercontent.com/gerhajdu"
_PYFINER = "pyfiner/bb659f3173be6a9cc346f9ecb26c8459a22801db/bin"
_PYMERLIN = "pymerlin/e4d5881f2bf2f1979c0a4f29dc19af6b0f6ebc83/bin"
# Each file's folder under URL, and its SHA-256.
FILES = {
    "pyfiner_coefs.npz": (
        _PYFINER,
        "ebea3207bc85bd960959996cc22e9134ca45d3488cffbc44f77539f5b6185a76",
    ),
    "pymerlin_scaler_params.npz": (
        _PYMERLIN,
        "94bcd9a02c5e552de81149a6808f89a0ab03a24b72bb5a8576d043dbeef66336",
    ),
    "pymerlin_regressors_py3.pkl": (
        _PYMERLIN,
        "e55699fbb02970d9dd16fcbe9ab2459c5a8fe8228956713ec4c5452e65d7998e",
    ),
}
CARD = {
    "kind": "rrab",
    "description": "The shapes and networks of Hajdu et al. 2018, as their authors published them.",
    "credit": "gerhajdu/pyfiner and gerhajdu/pymerlin, MIT licence",
    "feh_scale": JURCSIK_SCALE,
}


def download(folder: Path, url: str = URL) -> None:
    """Fetch the files that are missing or damaged."""
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    for name, (place, sha256) in FILES.items():
        try:
            pooch.retrieve(address := f"{url}/{place}/{name}", f"sha256:{sha256}", name, folder)
        except (requests.RequestException, ValueError) as error:
            cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
            raise CarpynchoError(f"{address}: {cause}; try again, or use --from FOLDER") from None


def read_published(folder: Path) -> RRabModel:
    for name, (_, sha256) in FILES.items():
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != sha256:
            raise CarpynchoError(f"{folder / name}: its checksum is not that of the published file")
    coefficients, scaler, regressors = (folder / name for name in FILES)
    with np.load(coefficients) as arrays:
        shapes = Shapes(arrays["k"], arrays["j"], arrays["mins"], arrays["maxs"])
    with np.load(scaler) as arrays, regressors.open("rb") as file:
        layers = [[*n.state["coefs_"], *n.state["intercepts_"]] for n in _ArraysOnly(file).load()]
        networks = Networks.stack(PAPERS_INPUTS, arrays["mean"], arrays["scale"], layers)
    return RRabModel(shapes, networks, JURCSIK_SCALE, SCALE_OFFSETS_DEX[JURCSIK_SCALE])


class _Inert:
    """Stands in for any class of the pickle, and only keeps its state."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        arrays = {
            "_reconstruct": np.empty(0).__reduce__()[0],
            "ndarray": np.ndarray,
            "dtype": np.dtype,
        }
        return arrays.get(name, _Inert) if module.startswith("numpy") else _Inert
