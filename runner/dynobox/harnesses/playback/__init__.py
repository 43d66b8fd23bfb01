"""A small agent of dynobox's own, which plays a script with no CLI to install."""

from dynobox.harnesses.common.profiles import ON_TOOLS, USUAL
from dynobox.records.protocols import Profile


class PlaybackProfile(Profile):
    id = "playback"
    capabilities = USUAL | ON_TOOLS | {"mcp"}
    apis = ("chat",)
    scripted_only = True
