"""Commands that take files of light curves."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    TimeOption,
    WorkersOption,
    WorkspaceOption,
    open_workspace,
    optional_settings,
    say,
    say_dropped,
)
from carpyncho_like.errors import CarpynchoError


def import_(
    files: Annotated[list[Path] | None, typer.Argument(help="Tables of points.")] = None,
    tile: Annotated[str | None, typer.Option(help="Overrides the files' own tile.")] = None,
    stars: Annotated[
        Path | None, typer.Option(help="A table of id with any of ra, dec, vs_type, J and H.")
    ] = None,
    time: TimeOption = None,
    band: Annotated[str | None, typer.Option(help="For files that name none: Ks, J or H.")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Take in ready-made light curves."""
    from carpyncho_like.formats.names import band_name, tile_name
    from carpyncho_like.formats.times import check_system
    from carpyncho_like.steps.importing import import_files

    check_system(time)
    if not (files or stars):
        raise CarpynchoError("name a file of light curves, or a table of --stars")
    if band is not None and not (band := band_name(band)):
        raise CarpynchoError("--band must be Ks, J or H")
    tile = None if tile is None else tile_name(tile)
    done = import_files(open_workspace(workspace), files or [], tile, stars, time, band)
    say(
        f"{', '.join(done.tiles)}: {done.new_points:,} new points, {done.new_sources:,} new sources"
    )
    if done.time_systems:
        say(f"times were read as {' and '.join(done.time_systems)}")
    say_dropped(done.dropped)
    if stars:
        say(f"{stars} describes {done.described_sources:,} sources")
    if done.awaiting_positions:
        say(
            f"{done.awaiting_positions:,} curves have times that are not heliocentric; "
            "they are corrected once --stars gives their positions"
        )


def features(
    files: Annotated[list[Path], typer.Argument(help="Tables of points.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")],
    workers: WorkersOption = None,
    time: TimeOption = None,
    clip: Annotated[bool | None, typer.Option(help="Clip as Carpyncho does (default).")] = None,
    trends: Annotated[bool | None, typer.Option(help="Remove shared trends (default).")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Periods and features from file to file, with no workspace."""
    from carpyncho_like.engine.pools import Pool
    from carpyncho_like.formats.output import check_ending, write_frames
    from carpyncho_like.formats.times import check_system
    from carpyncho_like.steps.file_features import features_of_files

    check_system(time)
    check_ending(output, *files)
    given = {"CLIP": clip, "REMOVE_TRENDS": trends, "WORKERS": workers}
    settings = optional_settings(workspace, **{k: v for k, v in given.items() if v is not None})
    with Pool(settings.WORKERS) as pool:
        write_frames(features_of_files(files, settings, pool, time, say_dropped), output)
