"""Real processes, killed and starved. `make soak` runs the random kills for longer."""

import os
import random
import resource
import select
import shutil
import signal
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import pandas as pd
import psutil
import pytest

from carpyncho_like import __version__
from carpyncho_like.catalog.database import transaction
from carpyncho_like.engine.cluster import _inspect
from carpyncho_like.engine.ledger import lock_tile
from carpyncho_like.operations.simulate import SimulatedTile
from tests.engine.test_engine import attempts, probed, wait_for
from tests.support.commands import COMMAND, Survey
from tests.support.curves import simulated
from tests.support.servers import PostgresServer, dask_cluster

KILLS = int(os.environ.get("SOAK_KILLS", "4"))


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    survey = Survey(tmp_path_factory.mktemp("calm") / "survey")
    tile = SimulatedTile("b278", 150, 16, 0.04, 0)
    tile.write_tables(survey.root, 1)
    for visit in range(16):
        tile.write_visit(survey.root, visit)
    survey.set(MIN_POINTS=10)
    survey.run()
    return survey


def with_inputs(survey, undisturbed):
    shutil.copytree(
        undisturbed.root / "input", survey.root / "input", dirs_exist_ok=True, copy_function=os.link
    )
    survey.set(MIN_POINTS=10)
    return survey


def assert_ends_as(survey, undisturbed):
    survey.run()
    pd.testing.assert_frame_equal(survey.catalog(), undisturbed.catalog(), check_exact=True)
    ours, theirs = (
        {path.name.split(".")[0] + path.suffix for path in s.root.glob("store/**/*.*")}
        for s in (survey, undisturbed)
    )
    assert ours == theirs
    assert len(list(survey.root.glob("store/**/*.*"))) == len(
        list(undisturbed.root.glob("store/**/*.*"))
    )


def units(survey):
    return survey.value("select count(*) from unit")


def held(survey, *args):
    """A run whose two workers are in the middle of their units."""
    (probed(survey, "a", "b").root / "hold").touch()
    # A shell's background job ignores Ctrl-C, and would pass that on to the run.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    run = survey.start("run", *args or ("--workers", 2), start_new_session=True)
    signal.signal(signal.SIGINT, former)
    wait_for(lambda: len(list(survey.root.glob("*.pid"))) == 2)
    return run, [int(path.stem) for path in survey.root.glob("*.pid")]


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


def test_random_kills(new_survey, undisturbed):
    """Each kill waits for a random amount of progress, so that they fall in every step."""
    rng = random.Random(0)
    total = units(undisturbed)
    kills = 0
    while kills < KILLS:
        survey, done = with_inputs(new_survey(), undisturbed), 0
        late = [total - rng.randrange(1, 7) for _ in range(2)]
        for goal in sorted([*rng.sample(range(total), 2), *late]):
            with survey.start("run", "--workers", rng.choice([1, 2])) as run:
                wait_for(lambda: run.poll() is not None or units(survey) >= goal)  # noqa: B023
                time.sleep(rng.uniform(0, 0.05))
                kills += run.poll() is None
                run.kill()
                run.communicate()
            assert units(survey) >= done
            done = units(survey)
            assert survey.value("select count(*) from failure") == 0
        assert_ends_as(survey, undisturbed)


def test_eight_runs_share_the_work_while_readers_read(new_survey, undisturbed):
    survey = with_inputs(new_survey(), undisturbed)
    runs = [survey.start("run") for _ in range(8)]
    while any(run.poll() is None for run in runs):
        assert (
            survey.value("select count(*) from catalog where probability >= 0 and period is null")
            == 0
        )
        time.sleep(0.5)
    for run in runs:
        assert "error" not in run.communicate()[1]
        assert run.returncode == 0
    assert survey.value("select sum(done) from run_step") == survey.value(
        "select count(fingerprint) from unit"
    )
    assert survey.value("select count(distinct run_id) from run_step where done > 0") > 1
    assert_ends_as(survey, undisturbed)


def test_a_full_disk_is_no_failure(new_survey, undisturbed):
    survey = with_inputs(new_survey(), undisturbed)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000 if survey.url is None else 3000,) * 2)

    with survey.start("run", preexec_fn=limit) as run:
        assert "Traceback" not in run.communicate()[1]
        assert run.returncode == 3
    assert survey.value("select count(*) from failure") == 0
    assert_ends_as(survey, undisturbed)


@pytest.mark.parametrize("which", [min, max], ids=["first", "last"])
def test_a_killed_worker_is_replaced(any_survey, which):
    run, workers = held(any_survey)
    os.kill(which(workers), signal.SIGKILL)
    wait_for(lambda: len(attempts(any_survey)) > 2)
    (any_survey.root / "hold").unlink()
    assert "probe: 2 done" in run.communicate()[1]
    assert run.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_stops_the_workers_too_and_is_no_failure(survey, number):
    run, workers = held(survey)
    (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
    assert "Traceback" not in run.communicate(timeout=10)[1]
    assert run.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    wait_for(lambda: all(map(is_gone, workers)), 10)
    (survey.root / "hold").unlink()
    assert survey.run() == {"probe": 2}


def test_a_run_that_waits_for_the_database_still_stops(any_survey):
    any_survey.add(simulated(3)[1], "--tile", "a")
    with any_survey.workspace.database.connect() as db, transaction(db):
        lock_tile(db, "a")
        run = any_survey.start("run")
        time.sleep(4)
        run.terminate()
        run.communicate(timeout=10)
    assert run.returncode == 143


def test_postgres_restarts_in_mid_run(postgres, tmp_path):
    survey = Survey(tmp_path / "survey", postgres.new_database())
    run, _ = held(survey)
    postgres.control("restart")
    (survey.root / "hold").unlink()
    log = run.communicate()[1]
    assert run.returncode == 3
    assert "Traceback" not in log
    assert PostgresServer.PASSWORD not in log
    assert survey.run() == {"probe": 2}
    assert "outage" in survey("history").out


def test_a_cluster_gives_the_same_catalogue_and_survives_a_lost_worker(
    postgres, tmp_path, undisturbed
):
    with dask_cluster() as (address, workers):
        survey = with_inputs(Survey(tmp_path / "raw", postgres.new_database()), undisturbed)
        with survey.start("run", "--scheduler", address) as run:
            assert PostgresServer.PASSWORD not in run.communicate()[1]
            assert run.returncode == 0
        assert survey.run() == {}
        assert_ends_as(survey, undisturbed)

        survey = Survey(tmp_path / "held", postgres.new_database())
        run, pids = held(survey, "--scheduler", address)
        assert set(pids) == {worker.pid for worker in workers}
        workers[0].kill()
        (survey.root / "hold").unlink()
        assert "probe: 2 done" in run.communicate()[1]
        assert run.returncode == 0


@contextmanager
def relay_to(address):
    """Another address for the scheduler, and all bytes that pass between it and the run."""
    passed = bytearray()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            port = int(address.split(":")[-1])
            with socket.create_connection(("127.0.0.1", port)) as scheduler, suppress(OSError):
                other_end = {scheduler: self.request, self.request: scheduler}
                while True:
                    ready = select.select(list(other_end), [], [])[0][0]
                    block = ready.recv(1 << 16)
                    if not block:
                        return
                    passed.extend(block)
                    other_end[ready].sendall(block)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"tcp://127.0.0.1:{server.server_address[1]}", passed
        server.shutdown()


def test_no_secret_passes_through_the_scheduler(postgres, tmp_path):
    survey = probed(Survey(tmp_path / "survey", postgres.new_database()), "a")
    survey.set(SMTP_URL="smtp://me:mail-word@127.0.0.1:1", ALERT_TO=["hook-word.log"])
    with dask_cluster() as (address, _), relay_to(address) as (relay, passed):
        run = survey.start("run", "--scheduler", relay)
        assert "probe: 1 done" in run.communicate()[1]
        # This run has its database from its own environment, which the workers do not share.
        elsewhere = os.environ | {"CARPYNCHO_DATABASE_URL": survey.url}
        survey.set(DATABASE_URL=postgres.new_database())
        run = survey.start("run", "--scheduler", relay, env=elsewhere)
        assert "a worker's DATABASE_URL is not the run's" in run.communicate()[1]
    assert b"MIN_PERIOD_DAYS" in passed
    for secret in (PostgresServer.PASSWORD, survey.url.split("/")[-1], "mail-word", "hook-word"):
        assert secret.encode() not in passed


def test_a_cluster_that_cannot_work_is_refused(postgres, survey, tmp_path):
    assert "needs PostgreSQL" in survey.refusal("run", "--scheduler", "tcp://127.0.0.1:1")
    shared = Survey(tmp_path / "shared", postgres.new_database())
    # These workers insist on TLS, which the server lacks.
    with dask_cluster("env", "PGSSLMODE=require") as (address, _):
        done = subprocess.run(
            [*COMMAND, "run", "--scheduler", address],
            cwd=shared.root,
            capture_output=True,
            text=True,
        )
    assert done.returncode == 2
    assert "cannot open the workspace's database" in done.stderr
    assert PostgresServer.PASSWORD not in done.stderr


def test_a_worker_without_the_store_says_so(tmp_path):
    assert "cannot use the store" in _inspect(b"", tmp_path / "store/probe", "token", __version__)
