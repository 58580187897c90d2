"""The `models` commands."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    WorkspaceOption,
    optional_workspace,
    print_table,
    require_workspace,
    say,
)
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference import hajdu2018
from carpyncho_like.formats.store import model_files
from carpyncho_like.repository import model_store

models = typer.Typer(help="List, add and choose models.")


@models.command("list")
def list_(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Show the models; with --json, their whole cards."""
    opened = optional_workspace(workspace)
    cards = []
    for model in model_store.all_models(opened):
        in_use = model == model_store.find_model(opened, name=None, kind=model.card["kind"])
        cards.append({"name": model.name, "in_use": in_use, **model.card})
    if as_json:
        print(json.dumps(cards, indent=2))
    else:
        names = ["name", "kind", "in_use", "feh_scale", "threshold"]
        print_table(names, [[card.get(name) for name in names] for card in cards])


@models.command()
def add(
    name: Annotated[str, typer.Argument(help="hajdu2018, or a name for the model in --from.")],
    source: Annotated[Path | None, typer.Option("--from", help="A folder with its files.")] = None,
    url: Annotated[str | None, typer.Option(help="A mirror to download hajdu2018 from.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Install the published RRab models, or a model from another workspace's store."""
    opened = require_workspace(workspace)
    if name == hajdu2018.NAME:
        installed = [model.name for model in model_store.all_models(opened)]
        if name not in installed:
            if source is None:
                source = opened.store / "downloads"
                hajdu2018.download(source, url or hajdu2018.URL)
            model_store.add_model(opened, name, hajdu2018.read_published(source), hajdu2018.CARD)
    elif source:
        model = model_store.find_model(workspace=None, name=str(source.resolve()))
        model_store.add_model(opened, name, model_store.load_any(model), model.card)
    else:
        raise CarpynchoError(f"only {hajdu2018.NAME} can be downloaded; give {name} with --from")
    say(f"added {name}; `carpyncho-like models use {name}` makes runs use it")


@models.command()
def use(name: str, workspace: WorkspaceOption = None) -> None:
    """Make runs use a model. The next run redoes what depends on it."""
    opened = require_workspace(workspace)
    model = model_store.find_model(opened, name)
    model_store.load_any(model)  # A damaged or outdated model is refused now, not in a run.
    model_store.use_model(opened, model)
    say(f"runs now use {name}")


def announce_trained(model: model_files.Model) -> None:
    """Print a new model's card, and say how to use the model."""
    print(json.dumps({"name": model.name, **model.card}, indent=2))
    say(f"`carpyncho-like models use {model.name}` makes runs use it")
