"""Verdicts, as a reviewer gives them."""

from carpyncho_like.repository.verdicts import Judgement, record


def give_verdict(db, source, reviewer, subtype, note):
    """With a subtype it accepts the source, and with none it rejects it."""
    verdict = "accepted" if subtype else "rejected"
    record(db, source, Judgement(verdict, subtype=subtype, note=note, reviewer=reviewer))
