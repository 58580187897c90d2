"""A step and an alert of one's own. Copy this file into a workspace's `pipelines/`, and run."""

from typing import Any

from carpyncho_like.extend import Alert, Job, Pipeline, Rows, Step, read_curves, source_table

dips = source_table("dip", depth_mag=float)


class MeasureDips(Step):
    """How far each source's faintest point lies below its median."""

    name = "dips"
    version = 1  # Raise it after a change, and the next run redoes the step.
    needs = ("curves", "features")
    tables = (dips,)

    def read(self, job: Job, db: Any) -> Any:
        return read_curves(job, db)

    def compute(self, job: Job, inputs: Any) -> Rows:
        import pandas as pd

        ids, curves = inputs
        mag = pd.Series(curves.mag).groupby(ids[curves.star])
        depth = mag.max() - mag.median()
        return {dips: {"source_id": depth.index, "depth_mag": depth}}


class DeepDips(Alert):
    name = "deep_dips"
    query = "SELECT source_id, depth_mag FROM dip WHERE depth_mag > 0.75"


pipeline = Pipeline(MeasureDips(), DeepDips())
