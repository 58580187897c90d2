"""The loaders, which take in the files under `input/`."""
