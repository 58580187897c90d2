"""[Fe/H] from the I band."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.support.commands import cli, refusal
from tests.support.curves import wave


def test_the_authors_optical_metallicities(data):
    cli("metallicity", data / "hajdu2018/pyrime_input.txt", "-o", "out.csv")
    found = pd.read_csv("out.csv")
    expected = """-1.415 II -1.094 I -1.016 I -0.898 I -0.955 I -1.041 I -1.032 II -1.025 I -1.083 I -1.269 II
    -0.981 I -1.312 I -0.840 II -0.981 I -1.094 II -0.901 I -1.200 II -1.025 I -1.177 I -1.412 II""".split()  # noqa: SIM905
    assert found.feh.tolist() == pytest.approx(list(map(float, expected[::2])), abs=0.002)
    assert found.oosterhoff.tolist() == expected[1::2]
    found.assign(phi31=found.phi31 - np.pi).to_csv("ogle.csv", index=False)
    assert "add --cosine" in refusal("metallicity", "ogle.csv")
    assert (
        "stars 20, median difference"
        in cli("metallicity", "ogle.csv", "--cosine", "--compare", "out.csv", "-o", "b.csv").err
    )
    np.testing.assert_allclose(pd.read_csv("b.csv").feh, found.feh)


def test_an_optical_curve_from_a_rough_period(data):
    t = wave(points=500)[0]
    angle = 2 * np.pi * t / 0.604163
    mag = (
        16
        + 0.2556 * np.sin(angle)
        + 0.1301 * np.sin(2 * angle + 2.4)
        + 0.08 * np.sin(3 * angle + 5.5733)
    )
    pd.DataFrame({"hjd": t, "Imag": mag.round(4), "e_Imag": 0.005, "band": "I"}).to_csv("i.dat")
    found = json.loads(cli("metallicity", "i.dat", "--period", 0.604, "--json").out)
    assert found["feh"] == pytest.approx(-1.415, abs=0.003)
    assert found["oosterhoff"] == "II"
    real = data / "ogle/OGLE-BLG-RRLYR-02950.dat"
    assert -2 < json.loads(cli("metallicity", real, "--period", 0.4952, "--json").out)["feh"] < 0
    assert json.loads(cli("metallicity", real, "--period", 0.57, "--json").out)["feh"] is None


@pytest.mark.parametrize(
    "row", ["0.6,0.25,-99.99,5.6", "0.6,0.25,0.13,-99.99", "0.6,0.006,0.2,5.6"]
)
def test_impossible_fourier_parameters_give_a_reason(row):
    Path("stars.csv").write_text(f"id,period,A1,A2,phi31\n1,{row}\n")
    (star,) = json.loads(cli("metallicity", "stars.csv", "--json").out)
    assert star["feh"] is None
    assert star["reason"] == "no RRab has this period and shape"
