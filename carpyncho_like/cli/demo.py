"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer


def demo(directory: Annotated[Path, typer.Argument()] = Path("demo")) -> None:
    """Make a workspace with a small simulated tile, run it, and show what it finds."""
    import numpy as np
    import pandas as pd

    from carpyncho_like.catalog.readonly import stream
    from carpyncho_like.cli.common import print_table
    from carpyncho_like.cli.running import run_and_report
    from carpyncho_like.engine.workspace import Workspace
    from carpyncho_like.science import simulation
    from carpyncho_like.steps.importing import import_files

    workspace, rng = Workspace.create(directory), np.random.default_rng(0)
    stars = simulation.draw_stars(rng, 2000, 0.01)
    curves = simulation.simulate_curves(rng, stars, simulation.draw_visits(rng, 60))
    points = {"id": curves.star, "hmjd": curves.hmjd, "mag": curves.mag, "err": curves.err}
    pd.DataFrame(points).to_parquet(workspace.root / "curves.parquet")
    import_files(workspace, [workspace.root / "curves.parquet"], "demo")
    run_and_report(workspace)
    _, found = next(
        stream(workspace.database, "select name, period from catalog where is_candidate")
    )
    rows = [(n, period, stars.kind[int(n)], stars.period[int(n)]) for n, period in found]
    print_table(["name", "period", "true_type", "true_period"], rows)
