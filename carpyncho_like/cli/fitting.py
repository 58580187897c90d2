"""The command that fits stars in files, with no workspace."""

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
from carpyncho_like.science.properties import given
from carpyncho_like.science.rrlyrae import metallicity as near_infrared

StarsOption = Annotated[
    Path | None, typer.Option(help="For many: id, period, and any values given.")
]
JOption = Annotated[Path | None, typer.Option(help="J points.")]
HOption = Annotated[Path | None, typer.Option(help="H points.")]
FixOption = Annotated[bool, typer.Option("--fix-period", help="Hold the given period.")]
TypeOption = Annotated[str | None, typer.Option("--type", help="One star's type; else RRab.")]
FehOption = Annotated[float | None, typer.Option(help="Its iron abundance, on Carretta's scale.")]
ExcessOption = Annotated[float | None, typer.Option(help="Its E(J-Ks).")]
PlotOption = Annotated[Path | None, typer.Option(help="A figure of one star's fit to write.")]


# Typer makes an option of each parameter. The body gathers them into `FitFiles` and `Report`.
def fit(
    file: Annotated[Path, typer.Argument(help="Ks points, or points with a band.")],
    period: PeriodOption = None,
    stars: StarsOption = None,
    j: JOption = None,
    h: HOption = None,
    fix_period: FixOption = False,
    var_type: TypeOption = None,
    feh: FehOption = None,
    e_jk: ExcessOption = None,
    model: ModelOption = None,
    plot: PlotOption = None,
    compare: CompareOption = None,
    output: OutputOption = None,
    as_json: JsonOption = False,
    time: TimeOption = None,
    columns: ColumnsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit stars of known period: mean magnitudes, [Fe/H] and distance."""
    options = read.ReadOptions.parse(time_system=time, columns=columns)
    others = {band: path for band, path in {"J": j, "H": h}.items() if path}
    files = fits_from_files.FitFiles(file, others, options, read.ReadNotes())
    report = Report(output, as_json, compare)
    asks_for_one = period is not None and stars is None
    asks_for_many = stars is not None and period is None and plot is None
    if not (asks_for_one or asks_for_many):
        raise CarpynchoError("give --period for one star, or --stars (and no --plot) for many")
    if asks_for_many and (var_type, feh, e_jk) != (None, None, None):
        raise CarpynchoError("with --stars, give type, feh and e_jk as columns of that table")

    chosen = model_store.find_model(optional_workspace(workspace), model, "rrab")
    for written in (output, plot):
        check_output(written, file, stars, j, h, compare, chosen.folder, workspace=workspace)
    rrab_model = chosen.load(near_infrared.RRabModel)
    method = fits_from_files.Method(rrab_model, optional_settings(workspace), fix_period)

    if stars:
        # A comparison is of our own [Fe/H], though the same table may hold the other one.
        table = fits_from_files.fit_many_files(files, stars, method, take_feh=compare is None)
        say_notes(files.notes)
        report.many_stars(table.assign(model=chosen.name))
    else:
        known = given.of_one_star(var_type, {"feh": feh, "e_jk": e_jk}, prefix="--")
        fitted = fits_from_files.fit_one_file(files, checked_period(period), known, method)
        if plot:
            style.save(star.fit_figure(file.name, fitted, rrab_model.shapes), plot)
        say_notes(files.notes)
        report.one_star(fitted.table.assign(model=chosen.name))
