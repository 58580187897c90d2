"""Commands that fit RRab stars in files, with no workspace."""

import json
from pathlib import Path
from typing import Annotated, Any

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

PeriodOption = Annotated[float | None, typer.Option(help="One star's period, in days.")]
OutputOption = Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")]
ModelOption = Annotated[str | None, typer.Option(help="By default, the RRab models in use.")]
CompareOption = Annotated[Path | None, typer.Option(help="A table of id and feh to compare with.")]


def fit(
    file: Annotated[Path, typer.Argument(help="Ks points, or points with a band.")],
    period: PeriodOption = None,
    stars: Annotated[Path | None, typer.Option(help="For many stars: their id and period.")] = None,
    j: Annotated[Path | None, typer.Option(help="J points.")] = None,
    h: Annotated[Path | None, typer.Option(help="H points.")] = None,
    model: ModelOption = None,
    plot: Annotated[Path | None, typer.Option(help="A figure of one star's fit to write.")] = None,
    compare: CompareOption = None,
    output: OutputOption = None,
    as_json: JsonOption = False,
    time: TimeOption = None,
    columns: ColumnsOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Fit RRab stars: mean magnitudes, [Fe/H] and distance."""
    from carpyncho_like.formats.curves.read import ReadNotes, ReadOptions
    from carpyncho_like.formats.tables.write import check_ending
    from carpyncho_like.operations.fits_from_files import FitFiles, fit_many_files, fit_one_file
    from carpyncho_like.repository.model_store import find_model
    from carpyncho_like.science.rrlyrae.metallicity import RRabModel

    options = ReadOptions.parse(time_system=time, columns=columns)
    if output:
        check_ending(output)
    if (period is None) == (stars is None) or (stars and plot):
        raise CarpynchoError("give --period for one star, or --stars (and no --plot) for many")
    chosen = find_model(optional_workspace(workspace), model, "rrab")
    for written in (output, plot):
        check_output(written, file, stars, j, h, compare, chosen.folder, workspace=workspace)
    loaded = chosen.load(RRabModel)
    settings = optional_settings(workspace)
    others = {band: path for band, path in (("J", j), ("H", h)) if path}
    files = FitFiles(file, others, options, ReadNotes())
    if stars:
        table = fit_many_files(files, stars, loaded, settings)
    else:
        fitted = fit_one_file(files, _checked(period), loaded, settings)
        table = fitted.table
        if table.period.isna().all():
            raise CarpynchoError(f"{file}: {table.reason[0]}")
        if plot:
            from carpyncho_like.plots import star, style

            style.save(
                star.fit_figure(
                    file.name, table.iloc[0], fitted.curves, fitted.kept, loaded.shapes
                ),
                plot,
            )
    say_notes(files.notes)
    _report(table.assign(model=chosen.name), not stars, compare, output, as_json)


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
    import numpy as np

    from carpyncho_like.formats.curves.read import ReadNotes
    from carpyncho_like.formats.curves.small_files import read_optical_curve
    from carpyncho_like.formats.reference.pulsation import read_parameters
    from carpyncho_like.formats.tables.write import check_ending
    from carpyncho_like.repository.model_store import find_model
    from carpyncho_like.science.rrlyrae import metallicity as near_infrared
    from carpyncho_like.science.rrlyrae.optical_metallicity import (
        optical_metallicity,
        optical_parameters,
    )

    check_output(output, file, compare, workspace=workspace)
    if output:
        check_ending(output)
    if period is not None:
        notes = ReadNotes()
        curve = read_optical_curve(file, notes)
        say_notes(notes)
        table = optical_metallicity(optical_parameters(curve, np.array([_checked(period)])))
    elif "u1" in (table := read_parameters(file)):
        chosen = find_model(optional_workspace(workspace), model, "rrab")
        check_output(output, chosen.folder, workspace=workspace)
        table = table.join(near_infrared.metallicity(table, chosen.load(near_infrared.RRabModel)))
    elif not cosine and 1.5 < table.phi31.median() < 4.2:
        raise CarpynchoError(f"{file}: phi31 looks like that of a cosine series; add --cosine")
    else:
        table = optical_metallicity(table.assign(phi31=table.phi31 + np.pi * cosine))
    _report(table, period is not None, compare, output, as_json)


def _checked(period: float | None) -> float:
    if period is None or not 0.01 < period < 1000:
        raise CarpynchoError(f"--period must be from 0.01 to 1000 days, not {period}")
    return period


def _report(
    table: Any, one: bool, compare: Path | None, output: Path | None, as_json: bool
) -> None:
    from carpyncho_like.formats.reference.pulsation import read_labels
    from carpyncho_like.formats.tables.write import write_frames
    from carpyncho_like.science.rrlyrae import metallicity as near_infrared

    if compare:
        if one:
            raise CarpynchoError("--compare needs a table of several stars")
        table["feh_given"] = read_labels(compare, "feh").feh.reindex(table.id).to_numpy()
        figures = near_infrared.compare(table.feh, table.feh_given)
        say(", ".join(f"{name.replace('_', ' ')} {value:.4g}" for name, value in figures.items()))
    if output:
        write_frames([table], output)
    elif as_json or one:
        rows = json.loads(table.to_json(orient="records", double_precision=10))
        if as_json:
            print(json.dumps(rows[0] if one else rows, indent=2))
        else:
            print_table(
                ["quantity", "value"], [row for row in rows[0].items() if row[1] is not None]
            )
    else:
        print_frame(table)
