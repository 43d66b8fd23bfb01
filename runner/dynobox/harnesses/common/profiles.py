"""What the profiles of several harnesses share."""

# The capabilities that every tested CLI has.
USUAL = frozenset({"tools", "skills", "exitCodes", "shims", "complaints", "replies"})
ON_TOOLS = frozenset({"hooks", "hooks.rewrite"})
ON_SESSION = frozenset({"hooks.sessionStart", "hooks.userPromptSubmit", "hooks.stop"})
PROBES = ("command -v git", "command -v rg", "ps -o ppid=,command= -p *")  # shell lines of their own
