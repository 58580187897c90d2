"""The process that compiles the kernels while the demo loads its files."""

import subprocess

import pandas as pd

from carpyncho_like.operations.demo import compiling_kernels


def test_its_stars_get_as_far_as_a_fit(monkeypatch):
    processes = []

    class NotedProcess(subprocess.Popen):
        def __enter__(self):
            processes.append(self)
            return self

    monkeypatch.setattr(subprocess, "Popen", NotedProcess)
    with compiling_kernels():
        (process,) = processes
        assert process.wait() == 0
        stars = pd.read_parquet(process.args[-1])
    assert stars.feh.notna().any()
