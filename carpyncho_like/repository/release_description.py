"""What a release says of how it was made."""

from dataclasses import dataclass

import sqlalchemy as sa

from carpyncho_like import __version__
from carpyncho_like.catalog.database import now
from carpyncho_like.catalog.models import ImportedFile, InputFile, Pawprint, Tile
from carpyncho_like.engine.ledger import ALL_TILES
from carpyncho_like.engine.workspace import Workspace
from carpyncho_like.repository.model_store import model_in_use
from carpyncho_like.repository.options import calibration
from carpyncho_like.science.classify.var_types import RRAB
from carpyncho_like.science.rrlyrae.metallicity import RRabModel


@dataclass(frozen=True)
class ReleaseDescription:
    """The head of `manifest.json`, whose keys are these fields. The pages show some of it too."""

    name: str
    authors: list[str]
    licence: str | None
    citation: str | None
    created_at: str
    software: dict[str, str]
    tiles: list[str]
    settings: dict[str, object]
    models: dict[str, dict[str, object]]
    distances: dict[str, object]
    input_checksums: str
    inputs: list[dict[str, object]]


def describe_release(
    workspace: Workspace, db: sa.Connection, name: str, tiles: list[str]
) -> ReleaseDescription:
    """Gather the settings, models and input files behind these tiles, and nothing secret."""
    cards = {}
    for kind in ("classifier", "rrab"):
        model = model_in_use(workspace, db, kind)
        cards[kind] = {"name": model.name} | model.card
    return ReleaseDescription(
        name=name,
        authors=list(workspace.settings.AUTHORS),
        licence=workspace.settings.LICENCE,
        citation=workspace.settings.CITATION,
        created_at=f"{now():%Y-%m-%dT%H:%M:%SZ}",
        software={"name": "carpyncho-like", "version": __version__},
        tiles=tiles,
        settings=workspace.settings.for_publication(),
        models=cards,
        distances=_distance_scale(workspace, db),
        input_checksums="XXH3-128",
        inputs=_input_files(db, tiles),
    )


def _distance_scale(workspace: Workspace, db: sa.Connection) -> dict[str, object]:
    """The relation of each type and the extinction law, by name and in numbers."""
    model = model_in_use(workspace, db, "rrab").load(RRabModel)
    used = calibration(workspace.settings, model)
    relations = {
        fit_type: {"source": relation.source, "coefficients": relation.luminosity}
        for fit_type, relation in used.relations.items()
    }
    return {
        "relation": used.relations[RRAB].source,
        "extinction_law": used.law.source,
        "form": f"M = a + b log P + c [Fe/H], in the VISTA system, on the scale {used.feh_scale}",
        "by_type": relations,
        "a_ks_per_excess": used.law.ks_per_excess,
    }


def _input_files(db: sa.Connection, tiles: list[str]) -> list[dict[str, object]]:
    loaded = sa.select(
        InputFile.tile, InputFile.name, InputFile.checksum, InputFile.step.label("kind")
    )
    pawprints = sa.select(
        Tile.name.label("tile"),
        Pawprint.name,
        Pawprint.checksum,
        sa.literal("pawprint").label("kind"),
        Pawprint.casu_version,
    )
    imported = sa.select(
        Tile.name.label("tile"),
        ImportedFile.name,
        ImportedFile.checksum,
        sa.literal("import").label("kind"),
        ImportedFile.time_system,
    )
    queries: list[sa.Select] = [
        loaded.where(InputFile.tile.in_([ALL_TILES, *tiles])),
        pawprints.join_from(Pawprint, Tile).where(Tile.name.in_(tiles)),
        imported.join_from(ImportedFile, Tile).where(Tile.name.in_(tiles)),
    ]
    files = []
    for query in queries:
        # Sorted here, since the two databases put text in different orders.
        for row in sorted(db.execute(query), key=lambda row: (row.tile, row.name, row.checksum)):
            files.append(row._asdict())
    return files
