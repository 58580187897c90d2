"""Workspaces, servers and light curves for the tests and benchmarks."""

import functools
import http.server
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import psycopg2

from carpyncho_like.cli.main import main
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.science import simulation
from carpyncho_like.science.curves import Curves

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
    def __init__(self, root, url=None):
        self.root, self.url = root, url
        root.mkdir()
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


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class PostgresServer:
    """A throwaway server on loopback."""

    PASSWORD = "s3cret-word"

    @staticmethod
    def programs():
        found = max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb")
        )
        return found and Path(found).parent

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp())
        self.port = free_port()
        # The server refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._call("initdb", "--auth=trust", "--username=survey", "--no-sync", "--encoding=UTF8")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop")
        shutil.rmtree(self.folder)

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._call("pg_ctl", action, "-w", "-m", "immediate", "-o", options, "-l", "log")

    def new_database(self):
        name = f"d{uuid.uuid4().hex}"
        url = f"postgresql://survey:{self.PASSWORD}@127.0.0.1:{self.port}"
        with closing(psycopg2.connect(f"{url}/postgres")) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name}")
        return f"{url}/{name}"

    def _call(self, program, *args):
        command = [self.programs() / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


def simulated(stars=60, visits=40, seed=0, rr_lyrae_share=0.05):
    """Stars, and a table of their points."""
    rng = np.random.default_rng(seed)
    truth = simulation.draw_stars(rng, stars, rr_lyrae_share)
    nights = simulation.draw_visits(rng, visits)
    # Two points a visit, with a twentieth missing.
    star, visit, repeat = np.nonzero(rng.random((stars, visits, 2)) > 0.05)
    hmjd = nights.mjd[visit] + (repeat + star % 4) * simulation.PAWPRINT_DAYS
    mag, err = simulation.observe(
        rng, truth, star, nights, visit, truth.ks[star] + truth.variation(star, hmjd)
    )
    return truth, as_table(Curves.from_points(star, hmjd, mag.round(3), err.round(3), stars=stars))


def as_table(curves):
    return pd.DataFrame(
        {"id": curves.star, "hmjd": curves.hmjd, "mag": curves.mag, "err": curves.err}
    )


def wave(period=0.55, points=80, amplitude=0.12, noise=0.02, seed=0, days=1500):
    """Times, magnitudes and errors of a sinusoid seen at night."""
    rng = np.random.default_rng(seed)
    t = np.sort(55_300 + rng.integers(0, days, points) + rng.uniform(0, 0.35, points))
    mag = 14.5 + amplitude * np.sin(2 * np.pi * t / period) + rng.normal(0, noise, points)
    return t, mag, np.full(points, max(noise, 0.001))


def read_b278(data):
    """The stars' table, and their curves in the same order."""
    points = pd.read_parquet(data / "b278/light_curves.parquet")
    stars = pd.read_parquet(data / "b278/stars.parquet").sort_values("id", ignore_index=True)
    star = np.searchsorted(stars.id, points.bm_src_id)
    return stars, Curves.from_points(star, *points.iloc[:, 1:].to_numpy().T)


@contextmanager
def dask_cluster(*worker_prefix):
    """A real scheduler and two workers on loopback. Yields the address and the workers."""
    address = f"tcp://127.0.0.1:{free_port()}"
    dask = [sys.executable, "-m", "dask"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    processes = [
        subprocess.Popen([*dask, "scheduler", *loopback, "--port", address.split(":")[-1]], **quiet)
    ]
    worker = [*worker_prefix, *dask, "worker", address, *loopback, "--nthreads", "1", "--no-nanny"]
    processes += [subprocess.Popen(worker, **quiet) for _ in range(2)]
    try:
        from distributed import Client

        with Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, 60)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@contextmanager
def browser_tab():
    from playwright.sync_api import sync_playwright

    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield browser.new_page(viewport={"width": 1200, "height": 800})
        browser.close()


@contextmanager
def serving(server):
    """Runs a loopback server in a thread, and yields its address."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def file_server(folder):
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    return http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Quiet, directory=folder)
    )


def code_blocks(page, language):
    text = (Path(__file__).parents[1] / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
