import os
import subprocess
import sys
import zipfile

import pytest

from carpyncho_like.support import exiting
from carpyncho_like.support.lazy import lazy_modules
from tests.conftest import ROOT


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        tops = {name.split("/")[0] for name in wheel.namelist()}
        wheel.extractall("site")
    assert {top for top in tops if not top.endswith(".dist-info")} == {"carpyncho_like"}

    def python(*args):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        return subprocess.check_output([sys.executable, *args], env=environment, text=True)

    assert python(
        "-c", "from carpyncho_like.support.resources import MIGRATIONS as m; print(m)"
    ).startswith(str(tmp_path))
    python("-m", "carpyncho_like", "init", "survey")
    assert "candidates" in python("-m", "carpyncho_like", "status", "-w", "survey")


def test_idle_commands_import_no_science(survey):
    code = f"""
import atexit, sys
from carpyncho_like.cli.main import main
atexit.register(lambda: print(sorted({{"numpy", "numba", "pandas", "alembic", "loky", "pyarrow"}} & sys.modules.keys())))
sys.argv = ["", "run", "-w", {str(survey.root)!r}]
main()
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def test_a_patch_through_a_lazy_module_is_undone():
    stand_in = lazy_modules("carpyncho_like.support")("exiting")
    grace = exiting.GRACE_SECONDS
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stand_in, "GRACE_SECONDS", grace + 1)
        assert grace + 1 == exiting.GRACE_SECONDS
    assert grace == exiting.GRACE_SECONDS
