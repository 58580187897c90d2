"""The alerts that come with the pipeline."""

from collections.abc import Sequence

from carpyncho_like.config import Settings
from carpyncho_like.engine.alert import Alert


class _Optional(Alert):
    """An alert that is sent only if the setting ALERTS names it."""

    def addresses(self, settings: Settings) -> Sequence[str]:
        return super().addresses(settings) if self.name in settings.ALERTS else ()


class NewCandidates(_Optional):
    """Reports each candidate once. A star that was reported from one tile is not new in another."""

    name = "new_candidates"
    query = """
        SELECT source_id, tile, name, ra, dec, subtype, period, probability, vs_type,
            var_type, period_is_doubtful
        FROM catalog c
        WHERE is_candidate AND is_primary
        AND NOT EXISTS (
            SELECT 1 FROM twin w
            JOIN alert a ON a.name = 'new_candidates' AND a.key = CAST(w.twin_id AS text)
            WHERE w.source_id = c.source_id)
    """


class NewVariables(_Optional):
    """Reports each typed variable once, other than the candidates."""

    name = "new_variables"
    query = """
        SELECT source_id, tile, name, ra, dec, var_type, var_type_probability, period,
            period_is_doubtful, vs_type
        FROM catalog c
        WHERE source_id IN (SELECT source_id FROM candidate WHERE var_type IS NOT NULL)
        AND NOT is_candidate AND is_primary
        AND NOT EXISTS (
            SELECT 1 FROM twin w
            JOIN alert a ON a.name = 'new_variables' AND a.key = CAST(w.twin_id AS text)
            WHERE w.source_id = c.source_id)
    """


class FailedUnits(_Optional):
    """Reports each failed unit, and again if it fails on other inputs."""

    name = "failed_units"
    query = """
        SELECT step || ' ' || tile || ' ' || key || ' ' || fingerprint AS unit, message, failed_at
        FROM failure
    """
