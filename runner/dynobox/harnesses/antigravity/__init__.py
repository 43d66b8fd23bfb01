"""The Antigravity CLI, written from public descriptions and never run: it has no package to test with."""

from dynobox.records.protocols import Profile


class AntigravityProfile(Profile):
    id = "antigravity"
    capabilities = frozenset({"tools", "replies"})
    counts_tokens = False
