"""Commands that work on simulated tiles."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, open_workspace, print_frame, say
from carpyncho_like.cli.running import progress_bars, run_and_report
from carpyncho_like.errors import CarpynchoError

DEMO_TILE = "demo"


def simulate(
    tile: Annotated[str, typer.Option(help="Its name.")] = "simulated",
    sources: Annotated[int, typer.Option(min=1, max=2_000_000, help="Its stars.")] = 10_000,
    visits: Annotated[int, typer.Option(min=1, max=1000, help="Each is six pawprints.")] = 70,
    rr_lyrae_share: Annotated[
        float, typer.Option(min=0, max=0.09, help="Other variables come in proportion.")
    ] = 1 / 2000,
    known_share: Annotated[
        float, typer.Option(min=0, max=1, help="The variables to list under input/known/.")
    ] = 0.8,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same files.")] = 0,
    workspace: WorkspaceOption = None,
) -> None:
    """Write a tile of raw files under input/, and its truth."""
    root = open_workspace(workspace).root
    if Path(tile).name != tile or tile in ("", "..", "known", "extinction"):
        raise CarpynchoError(f"{tile!r} cannot name a tile's folder")
    if (root / "input" / tile).exists():
        raise CarpynchoError(f"{root / 'input' / tile} exists; choose another --tile")
    path = _simulate(root, tile, sources, visits, rr_lyrae_share, known_share, seed)
    say(f"the truth is in {path}")


def demo(
    directory: Annotated[Path, typer.Argument(help="The workspace to make.")] = Path("demo"),
) -> None:
    """Run a small simulated tile, and show what is found."""
    import pandas as pd

    from carpyncho_like.catalog import bulk
    from carpyncho_like.catalog.queries import SOURCES_PER_TILE, tile_names
    from carpyncho_like.catalog.views import catalog
    from carpyncho_like.engine.upgrading import create_workspace

    workspace = create_workspace(directory)
    with workspace.database.connect() as db:
        if {*tile_names(db), *(p.name for p in workspace.input.glob("*/"))} - {
            DEMO_TILE,
            "extinction",
        }:
            raise CarpynchoError(
                f"{workspace.database} or its workspace holds other tiles; use an empty one"
            )
        path = workspace.root / "truth" / f"{DEMO_TILE}.parquet"
        if not path.exists():
            say("simulating 2,000 stars on 50 visits, with 20 times the usual share of variables")
            _simulate(workspace.root, DEMO_TILE, 2000, 50, 0.01, 0, 0)
        code = run_and_report(workspace)
        found = bulk.read(db, catalog.select())
    truth = pd.read_parquet(path).add_prefix("true_")
    stars = found.assign(true_row=found.source_id % SOURCES_PER_TILE).merge(truth)
    is_rr_lyrae = stars.true_vs_type.str.startswith("RRLyr")
    names = [
        "name",
        "is_candidate",
        "probability",
        "subtype",
        "period",
        "true_vs_type",
        "true_period",
    ]
    shown = stars[stars.is_candidate | is_rr_lyrae].sort_values("probability", ascending=False)
    print_frame(shown[names].round({"probability": 3}))
    right, wrong = ((stars.is_candidate & truly).sum() for truly in (is_rr_lyrae, ~is_rr_lyrae))
    print(f"\nfound {right} of {is_rr_lyrae.sum()} RR Lyrae, and {wrong} other stars")
    raise typer.Exit(code)


def _simulate(
    root: Path,
    tile: str,
    sources: int,
    visits: int,
    rr_lyrae_share: float,
    known_share: float,
    seed: int,
) -> Path:
    from carpyncho_like.operations.simulate import SimulatedTile

    simulated = SimulatedTile(tile, sources, visits, rr_lyrae_share, seed)
    with progress_bars() as progress:
        for visit in range(visits):
            simulated.write_visit(root, visit)
            if progress:
                progress("simulate", visit + 1, visits)
    return simulated.write_tables(root, known_share)
