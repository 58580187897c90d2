"""The command that gives [Fe/H] from tables or from an I-band curve, with no workspace."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    WorkspaceOption,
    check_output,
    optional_workspace,
    say,
)
from carpyncho_like.cli.curves import say_notes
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
from carpyncho_like.formats.reference import pulsation, ridge_files
from carpyncho_like.formats.tables import opening
from carpyncho_like.operations import metallicity_from_files
from carpyncho_like.plots import oosterhoff, style
from carpyncho_like.repository import model_store
from carpyncho_like.science.rrlyrae import optical_metallicity, optical_refit, optical_ridge

RefitOption = Annotated[
    bool, typer.Option("--refit", help="Fit the Oosterhoff ridge and rectification to these stars.")
]
PlotOption = Annotated[Path | None, typer.Option(help="A figure of the refit to write.")]
SaveRidgeOption = Annotated[Path | None, typer.Option(help="A JSON file of the refit to write.")]
RidgeOption = Annotated[
    Path | None, typer.Option(help="A saved refit to use. By default, the published ridge.")
]


def metallicity(
    file: Annotated[Path, typer.Argument(help="id, period, A1, A2, phi31; or one I-band curve.")],
    period: PeriodOption = None,
    cosine: Annotated[bool, typer.Option("--cosine", help="phi31 is of a cosine series.")] = False,
    refit: RefitOption = False,
    plot: PlotOption = None,
    save_ridge: SaveRidgeOption = None,
    ridge: RidgeOption = None,
    model: ModelOption = None,
    compare: CompareOption = None,
    output: OutputOption = None,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = None,
) -> None:
    """[Fe/H] and Oosterhoff group from the I band, or [Fe/H] from U1-U4."""
    if (plot or save_ridge) and not refit:
        raise CarpynchoError("--plot and --save-ridge need --refit")
    if refit and (ridge or period is not None):
        raise CarpynchoError("--refit takes a table of many stars, and no --ridge or --period")
    for written in (output, plot, save_ridge):
        check_output(written, file, compare, ridge, workspace=workspace)
    if save_ridge and save_ridge.resolve() in [path.resolve() for path in (output, plot) if path]:
        raise CarpynchoError(f"{save_ridge}: give --save-ridge a file of its own")
    report = Report(output, as_json, compare)
    in_use = ridge_files.read_ridge(ridge) if ridge else optical_ridge.PUBLISHED_RIDGE

    if period is not None:
        notes = read.ReadNotes()
        table = metallicity_from_files.of_optical_curve(file, checked_period(period), notes, in_use)
        say_notes(notes)
        report.one_star(table)
        return

    stars = pulsation.read_parameters(file)
    if "u1" in stars:
        if refit or ridge:
            raise CarpynchoError(f"{file}: a ridge needs I-band A1, A2 and phi31, not U1 to U4")
        chosen = model_store.find_model(optional_workspace(workspace), model, "rrab")
        check_output(output, chosen.folder, workspace=workspace)
        report.many_stars(metallicity_from_files.of_ks_parameters(stars, chosen))
        return

    stars = metallicity_from_files.as_sine_series(stars, cosine, file)
    if refit:
        with opening.naming_file(file):
            fitted = optical_refit.refit(stars)
        if plot:
            style.save(oosterhoff.refit_figure(fitted), plot)
        if save_ridge:
            ridge_files.write_ridge(fitted.ridge, save_ridge)
        say(str(fitted))
        in_use = fitted.ridge
    report.many_stars(optical_metallicity.optical_metallicity(stars, in_use))
