"""Rebuilds the bundled RRab models with the product's own commands: `python -m training.rrab`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from carpyncho_like.formats.store.model_files import BUNDLED, Model, write_model
from carpyncho_like.science.rrlyrae.metallicity import RRabModel
from training import DATA

DESCRIPTION = (
    "Shapes from the 600 best folded Ks curves of Dekany & Grebel (2022). [Fe/H] learned from "
    "their labels, which are another network's predictions and not spectroscopy, on a scale 0.38 "
    "dex below that of Hajdu et al. (2018). The J shape is learned from the J relation that Hajdu "
    "et al. published, since no good J curves were at hand."
)
CREDIT = "idekany/rrl_feh_nn and gerhajdu/pyfiner, both under the MIT licence"
# docs/abundances.md says why these depart from the paper.
OPTIONS = "--base hajdu2018 --feh-scale DG22 --best 600 --trim-percent 2 --balance 0 --networks 20"


def run_command(workspace: str, *arguments: str | Path) -> None:
    """Run `carpyncho-like` in a workspace."""
    command = [sys.executable, "-m", "carpyncho_like", "-w", workspace]
    subprocess.run([*command, *arguments], check=True)


def main() -> None:
    """Train in a temporary workspace, and replace the bundled models with the result."""
    points = DATA / "folded-rrab/light_curves.parquet"
    stars = DATA / "folded-rrab/stars.parquet"
    with tempfile.TemporaryDirectory() as folder:
        run_command(folder, "init")
        run_command(folder, "models", "add", "hajdu2018", "--from", DATA / "hajdu2018")
        options = OPTIONS.split()
        run_command(folder, "train", "rrab", points, "--stars", stars, "--name", "new", *options)
        new = Model(Path(folder, "store/models/new"))
        card = {"description": DESCRIPTION, "credit": CREDIT, **new.card}
        write_model(BUNDLED["rrab"].folder, new.load(RRabModel), card)


if __name__ == "__main__":
    main()
