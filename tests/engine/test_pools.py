import multiprocessing
import os
import time

import pytest

from carpyncho_like.engine.pools import Pool
from carpyncho_like.errors import OutageError

held = []


def grow(megabytes):
    """Holds more memory, for longer than loky waits between its looks for a leak."""
    if megabytes:
        held.append(b"x" * megabytes * 2**20)
        time.sleep(1.1)
    return os.getpid()


def secret_of(workspace):
    return workspace.settings.SMTP_URL.get_secret_value()


def test_an_error_ends_no_process_but_the_workers():
    bystander = multiprocessing.get_context("spawn").Process(target=time.sleep, args=(60,))
    bystander.start()
    try:
        with pytest.raises(ValueError, match="invalid literal"), Pool(2) as pool:
            list(pool.map(int, ["1", "one"]))
        assert multiprocessing.active_children() == [bystander]
    finally:
        bystander.kill()
        bystander.join()


def test_workers_that_keep_dying_are_an_outage():
    with pytest.raises(OutageError, match="keep dying"), Pool(2) as pool:
        list(pool.map(os._exit, [1, 1]))


def test_a_worker_that_grows_is_kept():
    with Pool(2) as pool:
        warmed = set()
        while len(warmed) < 2:
            warmed |= {pid for _, pid in pool.map(grow, [0] * 8)}
        list(pool.map(grow, [320]))
        list(pool.map(grow, [1, 1]))
        assert {child.pid for child in multiprocessing.active_children()} == warmed


def test_local_workers_keep_the_secrets_that_the_run_began_with(survey):
    survey.set(SMTP_URL="smtp://first")
    workspace = survey.workspace
    survey.set(SMTP_URL="smtp://second")
    with Pool(2) as pool:
        secrets = [secret for _, secret in pool.map(secret_of, [workspace, workspace])]
    assert secrets == ["smtp://first", "smtp://first"]
