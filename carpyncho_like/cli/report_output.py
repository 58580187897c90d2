"""Prints the reports of `evaluate`: the answer first, then its caveats, then the tables."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING

from carpyncho_like.cli.common import print_table
from carpyncho_like.science.classify import shares
from carpyncho_like.web import report_words as words

if TYPE_CHECKING:
    from carpyncho_like.science.classify.metrics import Confusion
    from carpyncho_like.science.classify.reports import Completeness, Evaluation, Report

LINE_WIDTH = 100
NAME_WIDTH = len("Completeness: ")


def print_evaluation(report: Evaluation) -> None:
    """Print how a model does on the known variables."""
    _print_answer(report, words.OF_KNOWN_STARS)
    if words.may_have_false_alarms(report):
        print()
        for name, count in words.false_alarms(report["false_alarms"]).items():
            print(f"{name}: {count}")

    if len(report["tile_figures"]) > 1:
        print()
        tiles = [
            [name, words.in_a_line(tile["recall"]), words.in_a_line(tile["precision"])]
            for name, tile in report["tile_figures"].items()
        ]
        print_table(["tile", "recall", "precision"], tiles)
    print()
    types = [
        [row["type"], words.in_a_line(row["recall_share"]), words.in_a_line(row["precision_share"])]
        for row in report["by_type"]
        if row["stars"]
    ]
    print_table(["type", "recall", "precision"], types)
    _print_confusion(report["confusion"])


def print_completeness(report: Completeness) -> None:
    """Print the shares of the injected stars that a model recovers."""
    _print_answer(report, words.OF_INJECTED_STARS)
    print()
    rows = []
    for tile, panels in report["completeness"].items():
        of_rr_lyrae = report["summary_by_tile"][tile]["completeness"]
        rows.append([tile, "all RR Lyrae", words.in_a_line(of_rr_lyrae)])
        for row in panels["type"]:
            rows.append(
                [tile, row["bin"], words.in_a_line(shares.share_of(row["found"], row["stars"]))]
            )
    print_table(["tile", "type", "completeness"], rows)
    _print_confusion(report["confusion"])


def _print_answer(report: Report, meanings: Mapping[str, str]) -> None:
    for name, share in report["summary"].items():
        if share["value"] is None:
            text = words.in_a_line(share)
        else:
            text = (
                f"{words.percent(share['value'])}: {words.counts(share)} {meanings[name]} "
                f"(68% interval {words.interval(share)})"
            )
        _print_fact(name.capitalize(), text)
    for name, text in words.subject(report).items():
        _print_fact(name, text)
    for caveat in report["caveats"]:
        print()
        _print_fact("Caution", caveat["text"])


def _print_fact(name: str, text: str) -> None:
    lines = textwrap.wrap(text, LINE_WIDTH - NAME_WIDTH, break_on_hyphens=False)
    print(f"{name}:".ljust(NAME_WIDTH) + ("\n" + " " * NAME_WIDTH).join(lines))


def _print_confusion(confusion: Confusion) -> None:
    """A row for each true type, and a column for each type given."""
    given_types = list(next(iter(confusion.values())))
    rows = [[name, *counts.values()] for name, counts in confusion.items()]
    print()
    print_table(["true \\ given", *given_types], rows)
