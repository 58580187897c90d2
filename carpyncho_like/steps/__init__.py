"""The loaders and steps of the default pipeline.

Each imports its science inside its methods, so that a run with nothing to do never pays for it.
"""
