"""Limits of a plan that are checked before any suite is loaded."""

MAX_SHARDS = 256  # GitHub's limit for a matrix
