"""Qwen Code."""

from dynobox.harnesses.common.profiles import PROBES, USUAL
from dynobox.records.habits import Habits
from dynobox.records.protocols import Profile


class QwenProfile(Profile):
    id = "qwen"
    capabilities = (
        USUAL
        | {"mcp", "hooks", "hooks.sessionStart", "compact", "slashCommands"}
        | {"permissions"}
        | {"subagents", "subagents.plugins", "subagents.nested"}
    )
    keys = ("OPENAI_API_KEY",)
    apis = ("chat",)
    habits = Habits(
        hosts=(r"dashscope(-intl)?\.aliyuncs\.com", r"(chat|portal)\.qwen\.ai"),
        shell_lines=PROBES,
        summary_prompts=("Then, produce the <state_snapshot> XML.",),
        hook_files=(".qwen/settings.json", ".qwen/extensions/*/hooks/hooks.json"),
    )
