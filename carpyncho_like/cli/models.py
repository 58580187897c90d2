"""The `models` commands."""

import json
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    WorkspaceOption,
    open_workspace,
    optional_workspace,
    print_table,
    say,
)
from carpyncho_like.errors import CarpynchoError

models = typer.Typer(help="List, add and choose models.")


@models.command("list")
def list_(as_json: JsonOption = False, workspace: WorkspaceOption = None) -> None:
    """Show the models; with --json, their whole cards."""
    from carpyncho_like.repository.model_store import all_models, find_model

    opened = optional_workspace(workspace)
    cards = [
        {"name": model.name, "in_use": model == find_model(opened, None, model.card["kind"])}
        | model.card
        for model in all_models(opened)
    ]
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
    from carpyncho_like.formats.reference import hajdu2018
    from carpyncho_like.repository.model_store import add_model, all_models, find_model, load_any

    opened = open_workspace(workspace)
    if name == hajdu2018.NAME:
        if name not in [model.name for model in all_models(opened)]:
            if source is None:
                hajdu2018.download(source := opened.store / "downloads", url or hajdu2018.URL)
            add_model(opened, name, hajdu2018.read_published(source), hajdu2018.CARD)
    elif source:
        model = find_model(None, str(source.resolve()))
        add_model(opened, name, load_any(model), model.card)
    else:
        raise CarpynchoError(f"only {hajdu2018.NAME} can be downloaded; give {name} with --from")
    say(f"added {name}; `carpyncho-like models use {name}` makes runs use it")


@models.command()
def use(name: str, workspace: WorkspaceOption = None) -> None:
    """Make runs use a model. The next run redoes what depends on it."""
    from carpyncho_like.repository.model_store import find_model, load_any, use_model

    opened = open_workspace(workspace)
    load_any(model := find_model(opened, name))
    use_model(opened, model)
    say(f"runs now use {name}")
