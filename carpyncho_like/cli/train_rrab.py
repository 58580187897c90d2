"""The `train rrab` command."""

import re
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, require_workspace, say
from carpyncho_like.cli.models import announce_trained
from carpyncho_like.operations import train_rrab
from carpyncho_like.repository import model_store
from carpyncho_like.web import training_report

# What is trained on.
Points = Annotated[Path, typer.Argument(help="Points: id, time or phase, mag, and any band.")]
Stars = Annotated[Path, typer.Option(help="id and period, and any feh and snr.")]
Name = Annotated[str, typer.Option(help="The new model's name.")]
Exclude = Annotated[Path | None, typer.Option(help="Ids to leave out, one a line.")]
Base = Annotated[str | None, typer.Option(help="Lends a J shape or networks.")]
FehScale = Annotated[str | None, typer.Option(help="The scale of feh: DG22, J95 or C09.")]
# How the shapes are trained.
Best = Annotated[int | None, typer.Option(min=1, help="Shapes from the highest snr.")]
TrimPercent = Annotated[float, typer.Option(min=0, max=25, help="Narrows the bounds.")]
CrossValidate = Annotated[bool, typer.Option(help="Choose kappa and alpha.")]
# How the networks are trained.
Networks = Annotated[int, typer.Option(min=1, help="Networks in the ensemble.")]
Balance = Annotated[float, typer.Option(min=0, max=1, help="1 evens out the bins.")]
AllInputs = Annotated[bool, typer.Option(help="Give the networks U1 to U4 too.")]
Search = Annotated[
    int, typer.Option(min=0, help="Rank the J terms, and this many of the 7,020 networks.")
]

# The first field of a line, without quotes, whatever separates the fields.
_FIRST_FIELD = re.compile(r'^\s*"?([^\s,;|"]+)', re.MULTILINE)


def rrab(
    file: Points,
    stars: Stars,
    name: Name,
    exclude: Exclude = None,
    base: Base = None,
    feh_scale: FehScale = None,
    best: Best = None,
    trim_percent: TrimPercent = 0,
    cross_validate: CrossValidate = False,
    networks: Networks = 100,
    balance: Balance = 1,
    all_inputs: AllInputs = False,
    search: Search = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Train shapes and [Fe/H] networks on curves of your own; print the card, write a report."""
    recipe = train_rrab.Recipe(
        best=best,
        trim_percent=trim_percent,
        cross_validate=cross_validate,
        networks=networks,
        balance=balance,
        all_inputs=all_inputs,
        search=search,
        feh_scale=feh_scale,
    )
    opened = require_workspace(workspace)
    model_store.check_new_name(opened, name)
    excluded = _read_ids(exclude) if exclude else set()
    base_model = model_store.find_model(opened, base, "rrab")
    training = train_rrab.train_rrab(file, stars, excluded, base_model, recipe)
    model = model_store.add_model(opened, name, training.model, training.card)
    announce_trained(model)
    report = training_report.write_training_report(training, model)
    say(f"the report of the training is {report}")


def _read_ids(path: Path) -> set[str]:
    return set(_FIRST_FIELD.findall(path.read_text("utf-8-sig")))
