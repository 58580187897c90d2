"""From the files of the VVV survey to a catalogue of RR Lyrae stars."""

__version__ = "0.1.0"
