"""The trained models that Hajdu et al. (2018) published, under the MIT licence."""

import hashlib
import pickle
from pathlib import Path
from typing import NamedTuple

import numpy as np

from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference import checked_download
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
SHAPES_FILE = "pyfiner_coefs.npz"
SCALER_FILE = "pymerlin_scaler_params.npz"
NETWORKS_FILE = "pymerlin_regressors_py3.pkl"


class PublishedFile(NamedTuple):
    """A file's folder under URL, and its checksum."""

    folder: str
    sha256: str


FILES = {
    SHAPES_FILE: PublishedFile(
        _PYFINER,
        "ebea3207bc85bd960959996cc22e9134ca45d3488cffbc44f77539f5b6185a76",
    ),
    SCALER_FILE: PublishedFile(
        _PYMERLIN,
        "94bcd9a02c5e552de81149a6808f89a0ab03a24b72bb5a8576d043dbeef66336",
    ),
    NETWORKS_FILE: PublishedFile(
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
    for name, file in FILES.items():
        checked_download.download_file(f"{url}/{file.folder}/{name}", file.sha256, folder / name)


def read_published(folder: Path) -> RRabModel:
    """Build the model from the authors' three files, once their checksums are found right."""
    for name, file in FILES.items():
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != file.sha256:
            raise CarpynchoError(f"{folder / name}: its checksum is not that of the published file")
    with np.load(folder / SHAPES_FILE) as arrays:
        shapes = Shapes(arrays["k"], arrays["j"], arrays["mins"], arrays["maxs"])
    with (folder / NETWORKS_FILE).open("rb") as pickled:
        regressors = _ArraysOnly(pickled).load()
    layers = [[*each.state["coefs_"], *each.state["intercepts_"]] for each in regressors]
    with np.load(folder / SCALER_FILE) as scaler:
        networks = Networks.stack(PAPERS_INPUTS, scaler["mean"], scaler["scale"], layers)
    return RRabModel(shapes, networks, JURCSIK_SCALE, SCALE_OFFSETS_DEX[JURCSIK_SCALE])


class _Inert:
    """Stands in for any class of the pickle, and only keeps its state."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        self.state = state


class _ArraysOnly(pickle.Unpickler):
    """Reads the networks' weights without scikit-learn, and runs none of the pickle's code."""

    def find_class(self, module: str, name: str) -> object:
        if not module.startswith("numpy"):
            return _Inert
        # NumPy has moved this private function between versions, but an array still names it.
        reconstruct = np.empty(0).__reduce__()[0]
        allowed = {"_reconstruct": reconstruct, "ndarray": np.ndarray, "dtype": np.dtype}
        return allowed.get(name, _Inert)
