"""Commands that work on simulated tiles."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import WorkspaceOption, print_frame, require_workspace, say
from carpyncho_like.cli.running import progress_bars, run_and_report
from carpyncho_like.engine import pools, upgrading
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.operations import demo as demonstration
from carpyncho_like.operations import simulate as simulator

DEMO_TILE = "demo"
DEMO_SOURCES = 2000
DEMO_VISITS = 50
DEMO_RR_LYRAE_SHARE = 0.01
# Folders under input/ that cannot be a tile's.
NOT_TILES = ("", "..", "known", "extinction")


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
    root = require_workspace(workspace).root
    if Path(tile).name != tile or tile in NOT_TILES:
        raise CarpynchoError(f"{tile!r} cannot name a tile's folder")
    if (root / "input" / tile).exists():
        raise CarpynchoError(f"{root / 'input' / tile} exists; choose another --tile")
    simulated = simulator.SimulatedTile(tile, sources, visits, rr_lyrae_share, seed)
    truth_file = _write(simulated, root, known_share)
    say(f"the truth is in {truth_file}")


def demo(
    directory: Annotated[Path, typer.Argument(help="The workspace to make.")] = Path("demo"),
) -> None:
    """Run a small simulated tile, and show what is found."""
    workspace = upgrading.create_workspace(directory)
    demonstration.require_no_other_tile(workspace, DEMO_TILE)
    truth_file = workspace.root / "truth" / f"{DEMO_TILE}.parquet"
    is_new = not truth_file.exists()
    has_spare_core = (workspace.settings.WORKERS or pools.available_cores()) > 1
    with demonstration.compiling_kernels() if is_new and has_spare_core else nullcontext():
        if is_new:
            _write_demo_tile(workspace.root)
        exit_code = run_and_report(workspace)

    recovery = demonstration.recovery(workspace, truth_file)
    print_frame(recovery.stars)
    print()
    print_frame(recovery.types)
    print(
        f"\nfound {recovery.found} of {recovery.rr_lyrae} RR Lyrae, "
        f"and {recovery.false_candidates} other stars"
    )
    raise typer.Exit(exit_code)


def _write_demo_tile(root: Path) -> None:
    say(
        f"simulating {DEMO_SOURCES:,} stars on {DEMO_VISITS} visits, "
        "with 20 times the usual share of variables"
    )
    tile = simulator.SimulatedTile(
        DEMO_TILE, DEMO_SOURCES, DEMO_VISITS, DEMO_RR_LYRAE_SHARE, seed=0
    )
    _write(tile, root, known_share=0)


def _write(tile: simulator.SimulatedTile, root: Path, known_share: float) -> Path:
    """Write the tile's files behind a progress bar, and return the truth's."""
    visits = len(tile.visits.mjd)
    with progress_bars() as progress:
        for visit in range(visits):
            tile.write_visit(root, visit)
            if progress:
                progress("simulate", visit + 1, visits)
    return tile.write_tables(root, known_share)
