"""The `train` and `evaluate` commands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, open_workspace, say

train = typer.Typer(help="Train a classifier, or with `train rrab` a set of RRab models.")


@train.command()
def rrab(
    file: Annotated[Path, typer.Argument(help="Points: id, time or phase, mag, and any band.")],
    stars: Annotated[Path, typer.Option(help="id and period, and any feh and snr.")],
    name: Annotated[str, typer.Option(help="The new model's name.")],
    exclude: Annotated[Path | None, typer.Option(help="Ids to leave out, one a line.")] = None,
    base: Annotated[str | None, typer.Option(help="Lends a J shape or networks.")] = None,
    feh_scale: Annotated[str | None, typer.Option(help="The scale of feh: DG22 or J95.")] = None,
    best: Annotated[int | None, typer.Option(min=1, help="Shapes from the highest snr.")] = None,
    trim_percent: Annotated[float, typer.Option(min=0, max=25, help="Narrows the bounds.")] = 0,
    cross_validate: Annotated[bool, typer.Option(help="Choose kappa and alpha.")] = False,
    networks: Annotated[int, typer.Option(min=1, help="Networks in the ensemble.")] = 100,
    balance: Annotated[float, typer.Option(min=0, max=1, help="1 evens out the bins.")] = 1,
    all_inputs: Annotated[bool, typer.Option(help="Give the networks U1 to U4 too.")] = False,
    search: Annotated[
        int, typer.Option(min=0, help="Rank the J terms, and this many of the 7,020 networks.")
    ] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Train shapes and [Fe/H] networks on curves of your own, and print the card."""
    from carpyncho_like.steps.model_store import add_model, check_new_name, find_model
    from carpyncho_like.steps.rrab_training import Recipe, train_rrab

    opened = open_workspace(workspace)
    check_new_name(opened, name)
    lines = exclude.read_text("utf-8-sig").replace(",", " ").splitlines() if exclude else []
    excluded = {line.split()[0] for line in lines if line.strip()}
    recipe = Recipe(
        best, trim_percent, cross_validate, networks, balance, all_inputs, search, feh_scale
    )
    model, card = train_rrab(file, stars, excluded, find_model(opened, base, "rrab"), recipe)
    print(json.dumps(add_model(opened, name, model, card).card, indent=2))
    say(f"`carpyncho-like models use {name}` makes runs use it")
