"""The command that fits RRab stars in files, with no workspace."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    TimeOption,
    WorkspaceOption,
    check_output,
    optional_settings,
    optional_workspace,
)
from carpyncho_like.cli.curves import ColumnsOption, say_notes
from carpyncho_like.cli.star_output import (
    CompareOption,
    ModelOption,
    OutputOption,
    PeriodOption,
    Report,
    checked_period,
)
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.curves import read
from carpyncho_like.operations import fits_from_files
from carpyncho_like.plots import star, style
from carpyncho_like.repository import model_store
from carpyncho_like.science.rrlyrae import metallicity as near_infrared

StarsOption = Annotated[Path | None, typer.Option(help="For many stars: their id and period.")]
JOption = Annotated[Path | None, typer.Option(help="J points.")]
HOption = Annotated[Path | None, typer.Option(help="H points.")]
PlotOption = Annotated[Path | None, typer.Option(help="A figure of one star's fit to write.")]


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
        fitted = fits_from_files.fit_one_file(files, checked_period(period), rrab_model, settings)
        if plot:
            row = fitted.table.iloc[0]
            figure = star.fit_figure(file.name, row, fitted.curves, fitted.kept, rrab_model.shapes)
            style.save(figure, plot)
        say_notes(files.notes)
        report.one_star(fitted.table.assign(model=chosen.name))
