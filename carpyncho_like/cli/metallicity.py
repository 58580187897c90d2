"""The command that gives [Fe/H] from tables or from an I-band curve, with no workspace."""

from pathlib import Path
from typing import Annotated

import typer

from carpyncho_like.cli.common import (
    JsonOption,
    WorkspaceOption,
    check_output,
    optional_workspace,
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
from carpyncho_like.formats.curves import read
from carpyncho_like.formats.reference import pulsation
from carpyncho_like.operations import metallicity_from_files
from carpyncho_like.repository import model_store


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
        table = metallicity_from_files.of_optical_curve(file, checked_period(period), notes)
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
