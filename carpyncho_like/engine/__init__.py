"""Finds pending work by fingerprint and runs it. Knows nothing of astronomy."""
