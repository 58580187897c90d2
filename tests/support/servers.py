"""Real servers and browsers, on loopback."""

import functools
import http.server
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2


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

    def __init__(self, fsync="on"):
        self.fsync = fsync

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
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync={self.fsync}"
        self._call("pg_ctl", action, "-w", "-m", "immediate", "-o", options, "-l", "log")

    def new_database(self, template="template1"):
        name = f"d{uuid.uuid4().hex}"
        url = f"postgresql://survey:{self.PASSWORD}@127.0.0.1:{self.port}"
        with closing(psycopg2.connect(f"{url}/postgres")) as connection:
            connection.autocommit = True
            connection.cursor().execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return f"{url}/{name}"

    def _call(self, program, *args):
        command = [self.programs() / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)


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
        yield browser.new_context(viewport={"width": 1200, "height": 800}).new_page()
        browser.close()


def watch_for_problems(tab):
    """Returns a list that gathers the errors of scripts, and the requests beyond this machine."""
    problems = []
    local = ("file:", "data:", "blob:", "http://127.0.0.1")
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("request", lambda request: request.url.startswith(local) or problems.append(request.url))
    return problems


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
