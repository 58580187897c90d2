"""The `train` and `evaluate` commands."""

import json
import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    TilesOption,
    WorkspaceOption,
    check_output,
    open_workspace,
    print_table,
    say,
)

train = typer.Typer(help="Train a classifier, or with `train rrab` a set of RRab models.")


class Recipe(StrEnum):
    DEFAULT = "default"
    CABRAL2020 = "cabral2020"


TreesOption = Annotated[int, typer.Option(min=1, help="Trees in each of the paper's forests.")]


@train.callback(invoke_without_command=True)
def classifier(
    context: typer.Context,
    name: Annotated[str | None, typer.Option(help="By default, the recipe and a number.")] = None,
    recipe: Annotated[Recipe, typer.Option(help="Ours, or the paper's.")] = Recipe.DEFAULT,
    tiles: TilesOption = None,
    recall: Annotated[
        float, typer.Option(min=0.01, max=1, help="Sets the thresholds of the paper's forests.")
    ] = 0.5,
    trees: TreesOption = 500,
    verdicts: Annotated[bool, typer.Option(help="Take the verdicts of review as labels.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    if context.invoked_subcommand:
        return
    from carpyncho_like.operations.train_classifier import train_classifier
    from carpyncho_like.repository.model_store import all_models, check_new_name

    opened = open_workspace(workspace)
    check_new_name(opened, name := name or f"{recipe}-{len(all_models(opened)) - 1}")
    _store(opened, name, *train_classifier(opened, tiles or [], recipe, recall, trees, verdicts))


def evaluate(
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Written as .html and .json. By default evaluation, or completeness.",
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(help="By default, the classifier in use.")] = None,
    tiles: TilesOption = None,
    experiments: Annotated[bool, typer.Option(help="Run the paper's experiments too.")] = True,
    trees: TreesOption = 200,
    inject: Annotated[bool, typer.Option("--inject", help="Measure completeness instead.")] = False,
    count: Annotated[int, typer.Option(min=1, help="Stars to inject into each tile.")] = 5000,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Measure a classifier, and run the paper's experiments."""
    from carpyncho_like.engine.repair import noting_damage
    from carpyncho_like.operations import evaluate as evaluation
    from carpyncho_like.repository.model_store import find_model
    from carpyncho_like.web import report

    opened = open_workspace(workspace)
    chosen = find_model(opened, model, "classifier")
    page, figures = report.report_files(output, inject)
    for file in (page, figures):
        check_output(file, chosen.folder, workspace=workspace)
    report.check_same_kind(figures, inject)
    if inject:
        with noting_damage(opened):
            results = evaluation.completeness(opened, chosen, tiles or [], count)
        rows = [
            (tile, *row.values())
            for tile, by in results["completeness"].items()
            for row in by["type"]
        ]
    else:
        results = evaluation.evaluate(
            opened, chosen, tiles or [], trees if experiments else None, say
        )
        rows = [("all", *row.values()) for row in results["recall_by"]["subtype"]]
    report.write_report(opened, results, page, figures)
    say(f"wrote {page} and {figures}")
    if as_json:
        print(report.as_json(results), end="")
    else:
        print_table(["tile", "type", "stars", "found", "recall"], rows)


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
    from carpyncho_like.operations import train_rrab as rrab_training
    from carpyncho_like.repository.model_store import check_new_name, find_model

    opened = open_workspace(workspace)
    check_new_name(opened, name)
    listed = exclude.read_text("utf-8-sig") if exclude else ""
    excluded = set(re.findall(r'(?m)^\s*"?([^\s,;|"]+)', listed))
    recipe = rrab_training.Recipe(
        best, trim_percent, cross_validate, networks, balance, all_inputs, search, feh_scale
    )
    teacher = find_model(opened, base, "rrab")
    _store(opened, name, *rrab_training.train_rrab(file, stars, excluded, teacher, recipe))


def _store(workspace: Any, name: str, model: Any, card: dict[str, Any]) -> None:
    from carpyncho_like.repository.model_store import add_model

    print(json.dumps({"name": name} | add_model(workspace, name, model, card).card, indent=2))
    say(f"`carpyncho-like models use {name}` makes runs use it")
