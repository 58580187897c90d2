"""Figures of stars and of catalogues."""
