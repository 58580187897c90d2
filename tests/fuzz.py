"""Feeds damaged files to every parser: `python -m tests.fuzz [--seconds N] [--seed N]`.

A parser may read such a file or refuse it with a CarpynchoError. Any other exception is a fault,
and so is a case that exceeds the caps on time and memory. A seed and a case's number fix its bytes.
"""

import argparse
import faulthandler
import gzip
import io
import itertools
import random
import re
import resource
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from unittest import mock

import pandas as pd

from carpyncho_like.cli import main as command
from carpyncho_like.cli.common import EXIT_MISTAKE
from carpyncho_like.errors import CarpynchoError
from carpyncho_like.formats.reference import pulsation
from carpyncho_like.formats.reference.known import read_known
from carpyncho_like.formats.reference.reddening import read_map
from carpyncho_like.formats.reference.stars import read_stars
from carpyncho_like.formats.survey.casu import NotAnEpochError, read_pawprint
from carpyncho_like.formats.survey.master import read_master
from carpyncho_like.formats.survey.zero_points import read_zero_points
from tests.formats.test_casu import write as write_pawprint
from tests.support.commands import Survey

SECONDS_PER_CASE = 30
MEMORY_BYTES = 4 * 2**30
ODD_NUMBERS = b"0 -1 1e400 -1e400 1e-400 nan inf -9999 99999999999999999999999 1.5 1,5".split()
ODD_MARKS = [bytes([mark]) for mark in b"-:#\"';,|>~ \t\n\r\0\xff"]
ODD_TEXTS = [b"", "\N{MINUS SIGN}1".encode(), b"18 03 00.7", b"ra", b"id", b"9" * 5000, b" " * 5000]
ODD_WORDS = ODD_NUMBERS + ODD_MARKS + ODD_TEXTS
AT = "18:03:0{0}.00 -30:30:0{0}.0"


def table(header, row):
    """A few rows under a header. `{0}` in the row counts them."""
    return (header + "".join(row.format(n) + "\n" for n in range(1, 7))).encode()


CURVES = [
    table("id,mjd,mag,err,band,ra,dec\n", "s1,5530{0}.2,14.{0},0.02,Ks,270.1,-30.2"),
    table("# HJD-2450000  Ksmag  e_Ksmag\n", "530{0}.2  14.{0}  0.02"),
    table("", "245530{0}.2 14.{0} 0.02"),
    table("sourceID;mjd;filterID;aperMag3;aperMag3Err;ppErrBits\n", "7;5530{0},2;5;14,1;0,02;0"),
]
STARS = [
    table("id,ra,dec,type,period,J,H,Ks\n", "s{0},270.{0},-30.{0},RRab,0.5,15.1,14.8,14.6"),
    table("# ID\tType\tRA\tDecl\tP_1\n", "OGLE-BLG-RRLYR-{0}\tRRc\t18:03:0{0}.0\t-30:30:00\t0.3\t"),
    table("Name RAh RAm RAs DE- DEd DEm DEs\n", "V{0} 18 03 0{0}.5 - 30 30 00.1"),
    table("#|identifier|typ|coord1 (ICRS,J2000/2000)\n", "{0}|V{0}|RR*|18 03 0{0}.1 -30 30 00.1"),
]
KNOWN = [
    table("", "OGLE-BLG-RRLYR-0000{0}  RRab  " + AT + "  BLG1.02.3"),
    table("", "OGLE-BLG-RRLYR-0000{0}  15.100  -  0.5{0} 0.000001  7000.1"),
    table("Source,PF,P1O,Class,RA_ICRS,DE_ICRS\n", "400000000000000000{0},0.5,,RRab,270.{0},-30"),
]
MAPS = [
    table("GLON,GLAT,E(J-Ks),e_E(J-Ks)\n", "0.{0},-1.0,2.0,0.02"),
    table("", "-1.{0} -4.0 1.001 1 0.35 0.241 0.1"),
]
BAND_MERGED = table("55300.1\n55300.2\n55300.3\n", "270.{0} -30.{0} " * 3 + "14.{0} " * 24)
ZERO_POINTS = table("pawprint,chip,correction\n", "v20100422_0063{0},{0},0.05")
PARAMETERS = [
    table("id,period,A1,R21,phi31\n", "s{0},0.5,0.2,0.4,2.{0}"),
    table("", "s{0} 0.5 0.2 0.1 2.1"),
]
LABELS = table("id,period,feh,snr\n", "s{0},0.5,-1.{0},100")
FOLDED = table("id,phase,mag,band\n", "s1,0.{0},14.{0},Ks")


def import_curves(workspace, path):
    """Runs `import`, into a tile of the file's own. Raises what the command refuses with."""
    argv = ["carpyncho-like", "-w", str(workspace), "import", str(path), "--tile", path.name]
    with mock.patch.object(sys, "argv", argv), redirect_stderr(io.StringIO()) as said:
        try:
            command.main()
        except SystemExit as stop:
            if stop.code == EXIT_MISTAKE:
                raise CarpynchoError(said.getvalue()) from None
            assert stop.code == 0, said.getvalue()


def parsers(folder):
    """By name: a function that takes a path, and sound files of its kind."""
    workspace = Survey(folder / "survey").root
    periods = pd.Series({"s1": 0.5})
    return {
        "curves": (
            partial(import_curves, workspace),
            CURVES,
        ),
        "stars": (read_stars, STARS),
        "known": (read_known, KNOWN + STARS),
        "map": (lambda path: list(read_map(path)), MAPS),
        "master": (read_master, [BAND_MERGED, *STARS]),
        "zero_points": (read_zero_points, [ZERO_POINTS]),
        "parameters": (pulsation.read_parameters, PARAMETERS),
        "labels": (lambda path: pulsation.read_labels(path, "feh"), [LABELS]),
        "folded": (lambda path: pulsation.read_training_points(path, periods), [FOLDED, CURVES[0]]),
        "pawprint": (read_pawprint, [write_pawprint(folder / "sound.fits").read_bytes()]),
    }


def swap_word(rng, content):
    word = rng.choice(list(re.finditer(rb"[\w.+-]+|$", content)))
    return content[: word.start()] + rng.choice(ODD_WORDS) + content[word.end() :]


def swap_everywhere(rng, content):
    word = rng.choice(re.findall(rb"[\w.+-]+|\W|$", content))
    return content.replace(word, rng.choice(ODD_WORDS)[:50]) if word else content


def insert_word(rng, content):
    place = rng.randint(0, len(content))
    return content[:place] + rng.choice(ODD_WORDS) + content[place:]


def overwrite_bytes(rng, content):
    place = rng.randint(0, len(content))
    noise = rng.randbytes(rng.randint(1, 8))
    return content[:place] + noise + content[place + len(noise) :]


def cut_short(rng, content):
    return content[: rng.randint(0, len(content))]


def redraw_lines(rng, content):
    lines = content.split(b"\n")
    return b"\n".join(lines[:1] + rng.choices(lines, k=rng.randint(0, len(lines))))


def swap_card(rng, content):
    """Changes or blanks a card of the first two FITS headers, and keeps every byte in its place."""
    cards = list(re.finditer(rb"(?:[A-Z][\w -]{7}|HIERARCH [\w ]+)= ", content[:20_000]))
    # Most cards name columns that are not read, so the first few get half of the draws.
    start = rng.choice(cards[:18] if rng.random() < 0.5 else cards)
    card = start[0] + rng.choice(ODD_WORDS) if rng.random() < 0.8 else b""
    return content[: start.start()] + card[:80].ljust(80) + content[start.start() + 80 :]


def damage(rng, content):
    if content.startswith(b"SIMPLE"):
        return rng.choice([swap_card] * 4 + [overwrite_bytes, cut_short])(rng, content)
    changes = [swap_word, swap_everywhere, insert_word, overwrite_bytes, cut_short, redraw_lines]
    for change in rng.choices(changes, k=rng.randint(1, 3)):
        content = change(rng, content)
    if rng.random() < 0.05:
        return rng.choice([overwrite_bytes, cut_short])(rng, gzip.compress(content, mtime=0))
    return content


def fuzz(folder, seed, seconds):
    """Tries every parser in turn until the time is up. Keeps the files of faults in the folder."""
    targets = parsers(folder)
    for name, (parse, samples) in targets.items():
        for number, sample in enumerate(samples):  # Damage proves little if these are refused.
            sound = folder / f"sound_{name}_{number}"
            sound.write_bytes(sample)
            parse(sound)
    deadline = time.monotonic() + seconds
    read = refused = faults = 0
    for case in itertools.count():
        for name, (parse, samples) in targets.items():
            rng = random.Random(f"{seed} {name} {case}")
            path = folder / f"{name}_{case}"
            path.write_bytes(damage(rng, rng.choice(samples)))
            # This ends the process with a stack trace, even in the middle of a library's call.
            faulthandler.dump_traceback_later(SECONDS_PER_CASE, exit=True)
            try:
                parse(path)
                read += 1
            except (CarpynchoError, NotAnEpochError):
                refused += 1
            except Exception:
                faults += 1
                print(f"fault on {path}\n{traceback.format_exc(-3)}")
                continue
            finally:
                faulthandler.cancel_dump_traceback_later()
            path.unlink()
        if time.monotonic() > deadline:
            break
    print(f"seed {seed}: {read:,} read, {refused:,} refused, {faults:,} faults")
    return faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    print(f"a file that hangs or crashes a parser stays in {folder}", flush=True)
    if fuzz(folder, options.seed, options.seconds):
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
