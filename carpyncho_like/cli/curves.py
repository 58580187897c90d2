"""Commands that take files of light curves."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli.common import (
    TimeOption,
    WorkersOption,
    WorkspaceOption,
    check_output,
    open_workspace,
    optional_settings,
    say,
)
from carpyncho_like.errors import CarpynchoError

if TYPE_CHECKING:
    from carpyncho_like.formats.curves.read import ReadNotes

BandOption = Annotated[str | None, typer.Option(help="For files that name none: Ks, J, V, ...")]
ColumnsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="ROLE=NAME",
        help="States the column of id, time, mag, err or band, by its name or its place from 1.",
    ),
]


def import_(
    files: Annotated[list[Path] | None, typer.Argument(help="Tables of points.")] = None,
    tile: Annotated[str | None, typer.Option(help="Overrides the files' own tile.")] = None,
    stars: Annotated[
        Path | None, typer.Option(help="A table of id with any of ra, dec, vs_type, J and H.")
    ] = None,
    time: TimeOption = None,
    band: BandOption = None,
    columns: ColumnsOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Put these curves in place of the stored ones.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Take in ready-made light curves."""
    from carpyncho_like.formats.curves.read import ReadOptions
    from carpyncho_like.operations.import_curves import import_files

    options = ReadOptions.parse(tile, time, band, columns)
    if not (files or stars):
        raise CarpynchoError("name a file of light curves, or a table of --stars")
    done = import_files(open_workspace(workspace), files or [], options, stars, replace)
    stored = +done.points.stored
    say(f"{', '.join(done.tiles)}: {stored.total():,} new points, {done.new_sources:,} new sources")
    if stored.keys() - {"Ks"}:
        say("by band: " + ", ".join(f"{count:,} {name}" for name, count in stored.items()))
    if done.points.replaced:
        say(f"they replace {done.points.replaced:,} stored points")
    say_notes(done.notes)
    if stars:
        say(f"{stars} describes {done.described_sources:,} sources")
    if done.points.uncorrected_curves:
        say(
            f"{done.points.uncorrected_curves:,} curves have times that are not heliocentric; "
            "they are corrected once --stars gives their positions"
        )


def features(
    files: Annotated[list[Path], typer.Argument(help="Tables of points.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")],
    workers: WorkersOption = None,
    time: TimeOption = None,
    band: BandOption = None,
    columns: ColumnsOption = None,
    clip: Annotated[bool | None, typer.Option(help="Clip as Carpyncho does (default).")] = None,
    trends: Annotated[bool | None, typer.Option(help="Remove shared trends (default).")] = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Periods and features from file to file, with no workspace."""
    from carpyncho_like.engine.pools import Pool
    from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
    from carpyncho_like.formats.tables.write import check_ending, write_frames
    from carpyncho_like.operations.features_from_files import features_of_files

    options = ReadOptions.parse(None, time, band, columns)
    check_output(output, *files, workspace=workspace)
    check_ending(output)
    given = {"CLIP": clip, "REMOVE_TRENDS": trends, "WORKERS": workers}
    settings = optional_settings(workspace, **{k: v for k, v in given.items() if v is not None})
    notes = ReadNotes()
    with Pool(settings.WORKERS) as pool:
        write_frames(features_of_files(files, options, notes, settings, pool), output)
    say_notes(notes)


def say_notes(notes: "ReadNotes") -> None:
    for line in notes.lines():
        say(line)
