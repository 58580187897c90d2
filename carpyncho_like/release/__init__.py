"""Immutable snapshots of the catalogue, for publication."""
