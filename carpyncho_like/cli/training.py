"""The `train` and `evaluate` commands."""

from __future__ import annotations

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli import report_output, train_rrab
from carpyncho_like.cli.common import (
    JsonOption,
    TilesOption,
    WorkspaceOption,
    check_output,
    require_workspace,
    say,
)
from carpyncho_like.cli.models import announce_trained
from carpyncho_like.engine import repair
from carpyncho_like.formats.store import model_files
from carpyncho_like.operations import completeness, train_classifier
from carpyncho_like.operations import evaluate as evaluation
from carpyncho_like.repository import model_store
from carpyncho_like.web import report

if TYPE_CHECKING:
    from carpyncho_like.science.classify.reports import Completeness, Evaluation

train = typer.Typer(help="Train a classifier, or with `train rrab` a set of RRab models.")
train.command()(train_rrab.rrab)


class RecipeName(StrEnum):
    """The ways to train a classifier."""

    DEFAULT = "default"
    CABRAL2020 = "cabral2020"


RecipeOption = Annotated[RecipeName, typer.Option(help="Ours, or the paper's.")]
RecallOption = Annotated[
    float, typer.Option(min=0.01, max=1, help="Sets the thresholds of the paper's forests.")
]
TreesOption = Annotated[int, typer.Option(min=1, help="Trees in each of the paper's forests.")]
ReportOption = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", help="Written as .html and .json. By default evaluation, or completeness."
    ),
]


@train.callback(invoke_without_command=True)
def classifier(
    context: typer.Context,
    name: Annotated[str | None, typer.Option(help="By default, the recipe and a number.")] = None,
    recipe: RecipeOption = RecipeName.DEFAULT,
    tiles: TilesOption = None,
    recall: RecallOption = 0.5,
    trees: TreesOption = 500,
    verdicts: Annotated[bool, typer.Option(help="Take the verdicts of review as labels.")] = True,
    workspace: WorkspaceOption = None,
) -> None:
    """Train a classifier on the known variables, and print its card."""
    if context.invoked_subcommand:
        return
    opened = require_workspace(workspace)
    if not name:
        stored_models = len(model_store.all_models(opened)) - len(model_files.BUNDLED)
        name = f"{recipe}-{stored_models + 1}"
    model_store.check_new_name(opened, name)
    options = train_classifier.Recipe(recipe, recall=recall, trees=trees, use_verdicts=verdicts)
    trained, card = train_classifier.train_classifier(opened, tiles or [], options)
    announce_trained(model_store.add_model(opened, name, trained, card))


def evaluate(
    output: ReportOption = None,
    model: Annotated[str | None, typer.Option(help="By default, the classifier in use.")] = None,
    tiles: TilesOption = None,
    experiments: Annotated[bool, typer.Option(help="Run the paper's experiments too.")] = True,
    trees: TreesOption = 200,
    inject: Annotated[bool, typer.Option("--inject", help="Measure completeness instead.")] = False,
    count: Annotated[int, typer.Option(min=1, help="Stars to inject into each tile.")] = 2500,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Measure a classifier, and run the paper's experiments."""
    opened = require_workspace(workspace)
    chosen = model_store.find_model(opened, model, "classifier")
    html_file, json_file = report.report_files(output, is_completeness=inject)
    for file in (html_file, json_file):
        check_output(file, chosen.folder, workspace=workspace)
    report.check_same_kind(json_file, is_completeness=inject)

    results: Completeness | Evaluation
    if inject:
        with repair.noting_damage(opened):
            results = completeness.completeness(opened, chosen, tiles or [], count)
        print_results = partial(report_output.print_completeness, results)
    else:
        experiment_trees = trees if experiments else None
        results = evaluation.evaluate(opened, chosen, tiles or [], experiment_trees, say)
        print_results = partial(report_output.print_evaluation, results)
    report.write_report(opened, results, html_file, json_file)
    say(f"wrote {html_file} and {json_file}")

    if as_json:
        print(report.as_json(results), end="")
    else:
        print_results()
