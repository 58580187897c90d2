"""Steps, loaders and alerts, each in a file named as `--step` names it."""
