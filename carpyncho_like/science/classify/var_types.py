"""The types that the classifier gives. Their names are those of OGLE's catalogues."""

RRAB = "RRLyr-RRab"
RRC = "RRLyr-RRc"
# A sure variable of none of the other types, or one whose period cannot be found.
OTHER = "other"
VAR_TYPES = (RRAB, RRC, "ECL-C", "ECL-NC", "ECL-ELL", "Cep", "T2Cep", "DSCT", "LPV", OTHER)

# Noise, blends and artefacts. Such a star has no `var_type`.
CONSTANT_CLASS = "constant"
# The order of a classifier's scores. It is stored, and must not change.
CLASSES = (CONSTANT_CLASS, *VAR_TYPES)
