"""Commands that take files of light curves."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    TimeOption,
    WorkersOption,
    WorkspaceOption,
    check_output,
    optional_settings,
    optional_workspace,
    require_workspace,
    say,
)
from carpyncho_like.cli.running import progress_bars
from carpyncho_like.engine import pools
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves import read
from carpyncho_like.formats.tables import write
from carpyncho_like.operations import classify_files, features_from_files, import_curves
from carpyncho_like.repository import meanings, model_store

BandOption = Annotated[str | None, typer.Option(help="For files that name none: Ks, J, V, ...")]
StarsOption = Annotated[
    Path | None, typer.Option(help="A table of id with any of ra, dec, vs_type, J and H.")
]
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
    stars: StarsOption = None,
    time: TimeOption = None,
    band: BandOption = None,
    columns: ColumnsOption = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Put these curves in place of the stored ones.")
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Take in ready-made light curves."""
    options = read.ReadOptions.parse(tile, time, band, columns)
    if not (files or stars):
        raise CarpynchoError("name a file of light curves, or a table of --stars")
    opened = require_workspace(workspace)
    done = import_curves.import_files(opened, files or [], options, stars, replace)
    _report_import(done, stars)


def _report_import(done: import_curves.Imported, stars: Path | None) -> None:
    stored = Counter({band: count for band, count in done.points.stored.items() if count > 0})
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
    options = read.ReadOptions.parse(None, time, band, columns)
    check_output(output, *files, workspace=workspace)
    write.check_ending(output)
    given = {"CLIP": clip, "REMOVE_TRENDS": trends, "WORKERS": workers}
    overrides = {name: value for name, value in given.items() if value is not None}
    settings = optional_settings(workspace, **overrides)
    notes = read.ReadNotes()
    with pools.Pool(settings.WORKERS) as pool:
        frames = features_from_files.features_of_files(files, options, notes, settings, pool)
        write.write_frames(map(meanings.with_meanings, frames), output)
    say_notes(notes)


def classify(
    files: Annotated[list[Path], typer.Argument(help="Tables of points.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The table to write.")],
    stars: StarsOption = None,
    model: Annotated[str | None, typer.Option(help="By default, the classifier in use.")] = None,
    workers: WorkersOption = None,
    time: TimeOption = None,
    band: BandOption = None,
    columns: ColumnsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Types, true periods, [Fe/H] and distances, with no workspace."""
    options = read.ReadOptions.parse(None, time, band, columns)
    opened = optional_workspace(workspace)
    classifier = model_store.find_model(opened, model, "classifier")
    rrab_model = model_store.find_model(opened, None, "rrab")
    check_output(output, *files, stars, classifier.folder, workspace=workspace)
    write.check_ending(output)
    overrides = {"WORKERS": workers} if workers else {}
    settings = optional_settings(workspace, **overrides)
    curve_files = classify_files.CurveFiles(files, options, stars)
    with (
        progress_bars() as progress,
        classify_files.classified(
            curve_files, settings, [classifier, rrab_model], progress
        ) as done,
    ):
        write.write_frames(done.batches, output)
    say_notes(done.notes)


def say_notes(notes: read.ReadNotes) -> None:
    """Tell the user what was dropped from the files, and what was assumed of them."""
    for line in notes.lines():
        say(line)
