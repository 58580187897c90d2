"""What `make test-lowest` must show of pandas 2.3, whose defaults differ from pandas 3's."""

import os
import subprocess
import sys

from carpyncho_like.support.pandas_modes import PANDAS_3_MODES
from tests.support.curves import simulated

USERS_PROGRAM = """
import pandas as pd
import carpyncho_like

before = pd.Series(["a"]).dtype
catalogue = carpyncho_like.open_workspace()
star = catalogue.query("select name from catalog")["name"][0]
curve = catalogue.light_curve(star)
row = carpyncho_like.features(curve["hmjd"], curve["mag"], curve["err"])
assert row["reason"].mask.all(), row["reason"]
assert pd.Series(["a"]).dtype == before
"""


def plain_environment():
    return {name: value for name, value in os.environ.items() if name not in PANDAS_3_MODES}


def test_the_command_and_python_need_no_option_and_leave_the_users_alone(survey):
    survey.add(simulated(3)[1])
    run = survey.start("run", env=plain_environment())
    assert "Warning" not in run.communicate()[1]
    assert run.returncode == 0
    assert survey.value("select count(reason) from feature") == 0
    program = [sys.executable, "-c", USERS_PROGRAM]
    subprocess.run(program, cwd=survey.root, env=plain_environment(), check=True)
