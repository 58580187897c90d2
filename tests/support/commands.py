"""Runs commands, and makes workspaces to run them in."""

import io
import json
import re
import shutil
import subprocess
import sys
import uuid
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pandas as pd

from carpyncho_like.cli.main import main
from carpyncho_like.engine.workspace import Workspace

COMMAND = [sys.executable, "-m", "carpyncho_like"]
started = []  # Processes to end with the test, however it ends.


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def cli(*args, code=0):
    """Run a command in this process, and check its exit code."""
    out, err = io.StringIO(), io.StringIO()
    argv = mock.patch.object(sys, "argv", ["carpyncho-like", *map(str, args)])
    with argv, redirect_stdout(out), redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            outcome = Outcome(stop.code, out.getvalue(), err.getvalue())
    assert outcome.code == code, outcome.err
    return outcome


def refusal(*args):
    """The one line with which a command refuses."""
    (line,) = cli(*args, code=2).err.splitlines()
    return line


class Survey:
    def __init__(self, root, url=None, sqlite_file=None):
        self.root, self.url = root, url
        root.mkdir()
        if sqlite_file:
            shutil.copy(sqlite_file, root)
        self.set(DATABASE_URL=url, WORKERS=1)
        cli("init", root)

    def __call__(self, *args, code=0):
        return cli("-w", self.root, *args, code=code)

    def refusal(self, *args):
        return refusal("-w", self.root, *args)

    def start(self, *args, **options):
        """Run a command as a process of its own."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen([*COMMAND, *map(str, args)], cwd=self.root, **pipes | options)
        started.append(process)
        return process

    def set(self, **settings):
        with (self.root / "settings.py").open("a") as file:
            file.writelines(f"{name} = {value!r}\n" for name, value in settings.items())

    def sql(self, query):
        return pd.DataFrame(json.loads(self("sql", query, "--format", "json").out))

    def value(self, query):
        return self.sql(query).iloc[0, 0]

    def catalog(self):
        return self.sql("select * from catalog order by tile, name")

    def add(self, points, *args):
        path = self.root / f"{uuid.uuid4().hex}.parquet"
        points.to_parquet(path)
        return self("import", path, *args)

    def run(self, *args):
        """The units done, by step."""
        lines = [line.split() for line in self("run", *args).err.splitlines()]
        return {w[0].rstrip(":"): int(w[1]) for w in lines if w[2:3] in (["done"], ["done,"])}

    def plug(self, code):
        (self.root / "pipelines" / "mine.py").write_text(code)

    @property
    def workspace(self):
        return Workspace.open(self.root)


def code_blocks(page, language):
    text = (Path(__file__).parents[2] / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
