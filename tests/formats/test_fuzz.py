import subprocess
import sys

from tests.conftest import ROOT


def test_damaged_files_cause_no_traceback_and_no_hang():
    command = [sys.executable, "-m", "tests.fuzz", "--seconds", "3"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.endswith(" 0 faults\n")
