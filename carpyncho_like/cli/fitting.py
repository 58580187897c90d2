"""Commands that fit RRab stars in files, with no workspace."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    TimeOption,
    WorkspaceOption,
    check_output,
    optional_settings,
    optional_workspace,
    print_frame,
    print_table,
    say,
)
from carpyncho_like.cli.curves import ColumnsOption, say_notes
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves import read
from carpyncho_like.formats.reference import pulsation
from carpyncho_like.formats.tables import write
from carpyncho_like.operations import fits_from_files, metallicity_from_files
from carpyncho_like.plots import star, style
from carpyncho_like.repository import model_store
from carpyncho_like.science.rrlyrae import metallicity as near_infrared

if TYPE_CHECKING:
    import pandas as pd

MIN_PERIOD_DAYS = 0.01
MAX_PERIOD_DAYS = 1000

PeriodOption = Annotated[float | None, typer.Option(help="One star's period, in days.")]
StarsOption = Annotated[Path | None, typer.Option(help="For many stars: their id and period.")]
JOption = Annotated[Path | None, typer.Option(help="J points.")]
HOption = Annotated[Path | None, typer.Option(help="H points.")]
ModelOption = Annotated[str | None, typer.Option(help="By default, the RRab models in use.")]
PlotOption = Annotated[Path | None, typer.Option(help="A figure of one star's fit to write.")]
CompareOption = Annotated[Path | None, typer.Option(help="A table of id and feh to compare with.")]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")]


@dataclass(frozen=True)
class Report:
    """Where a command's results go: to a file, or to the terminal as JSON or as a table."""

    output: Path | None
    as_json: bool
    compare: Path | None

    def __post_init__(self) -> None:
        if self.output:
            write.check_ending(self.output)

    def one_star(self, table: pd.DataFrame) -> None:
        """Give a table of one row; on the terminal, as a list of its quantities."""
        if self.compare:
            raise CarpynchoError("--compare needs a table of several stars")
        if self.output:
            write.write_frames([table], self.output)
            return
        values = _records(table)[0]
        if self.as_json:
            print(json.dumps(values, indent=2))
        else:
            known = [(name, value) for name, value in values.items() if value is not None]
            print_table(["quantity", "value"], known)

    def many_stars(self, table: pd.DataFrame) -> None:
        """Give a row for each star, and any comparison with the user's [Fe/H]."""
        if self.compare:
            given = pulsation.read_labels(self.compare, "feh").feh
            table = table.assign(feh_given=given.reindex(table.id).to_numpy())
            say(str(metallicity_from_files.compare(table.feh, table.feh_given)))
        if self.output:
            write.write_frames([table], self.output)
        elif self.as_json:
            print(json.dumps(_records(table), indent=2))
        else:
            print_frame(table)


# Typer makes an option of each parameter. The body gathers them into `FitFiles` and `Report`.
def fit(
    file: Annotated[Path, typer.Argument(help="Ks points, or points with a band.")],
    period: PeriodOption = None,
    stars: StarsOption = None,
    j: JOption = None,
    h: HOption = None,
    model: ModelOption = None,
    plot: PlotOption = None,
    compare: CompareOption = None,
    output: OutputOption = None,
    as_json: JsonOption = False,
    time: TimeOption = None,
    columns: ColumnsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit RRab stars: mean magnitudes, [Fe/H] and distance."""
    options = read.ReadOptions.parse(time_system=time, columns=columns)
    others = {band: path for band, path in {"J": j, "H": h}.items() if path}
    files = fits_from_files.FitFiles(file, others, options, read.ReadNotes())
    report = Report(output, as_json, compare)
    asks_for_one = period is not None and stars is None
    asks_for_many = stars is not None and period is None and plot is None
    if not (asks_for_one or asks_for_many):
        raise CarpynchoError("give --period for one star, or --stars (and no --plot) for many")

    chosen = model_store.find_model(optional_workspace(workspace), model, "rrab")
    for written in (output, plot):
        check_output(written, file, stars, j, h, compare, chosen.folder, workspace=workspace)
    rrab_model = chosen.load(near_infrared.RRabModel)
    settings = optional_settings(workspace)

    if stars:
        table = fits_from_files.fit_many_files(files, stars, rrab_model, settings)
        say_notes(files.notes)
        report.many_stars(table.assign(model=chosen.name))
    else:
        fitted = fits_from_files.fit_one_file(files, _checked(period), rrab_model, settings)
        if plot:
            row = fitted.table.iloc[0]
            figure = star.fit_figure(file.name, row, fitted.curves, fitted.kept, rrab_model.shapes)
            style.save(figure, plot)
        say_notes(files.notes)
        report.one_star(fitted.table.assign(model=chosen.name))


def metallicity(
    file: Annotated[Path, typer.Argument(help="id, period, A1, A2, phi31; or one I-band curve.")],
    period: PeriodOption = None,
    cosine: Annotated[bool, typer.Option("--cosine", help="phi31 is of a cosine series.")] = False,
    model: ModelOption = None,
    compare: CompareOption = None,
    output: OutputOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """[Fe/H] and Oosterhoff group from the I band, or [Fe/H] from U1-U4."""
    check_output(output, file, compare, workspace=workspace)
    report = Report(output, as_json, compare)
    if period is not None:
        notes = read.ReadNotes()
        table = metallicity_from_files.of_optical_curve(file, _checked(period), notes)
        say_notes(notes)
        report.one_star(table)
        return

    stars = pulsation.read_parameters(file)
    if "u1" in stars:
        chosen = model_store.find_model(optional_workspace(workspace), model, "rrab")
        check_output(output, chosen.folder, workspace=workspace)
        report.many_stars(metallicity_from_files.of_ks_parameters(stars, chosen))
    else:
        report.many_stars(metallicity_from_files.of_optical_parameters(stars, cosine, file))


def _checked(period: float | None) -> float:
    if period is None or not MIN_PERIOD_DAYS < period < MAX_PERIOD_DAYS:
        raise CarpynchoError(
            f"--period must be from {MIN_PERIOD_DAYS} to {MAX_PERIOD_DAYS} days, not {period}"
        )
    return period


def _records(table: pd.DataFrame) -> list[dict[str, object]]:
    """The rows as plain Python values, with None for what is missing."""
    return json.loads(table.to_json(orient="records", double_precision=10))
