"""What a step may name in `needs`, besides other steps.

The first three are recorded whenever sources change: by a master, an import or an edit. Each
covers only some columns, so that a change wakes only the steps that read them.
"""

# The sources' positions and batches, for a whole tile.
COORDINATES = "coordinates"
# The types given with the sources, for a whole tile.
GIVEN_TYPES = "types"
# The sources' single-epoch magnitudes, by batch. It also tells which batches there are.
MAGNITUDES = "photometry"
# The verdicts on the sources, by batch.
VERDICTS = "verdicts"

RECORDED = (COORDINATES, GIVEN_TYPES, MAGNITUDES, VERDICTS)
