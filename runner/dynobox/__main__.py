"""The `dynobox` program."""

import sys

GC_THRESHOLDS = (50_000, 20, 100)  # most of what a run makes, it keeps


def main() -> None:
    if sys.argv[1:] in (["--version"], ["-V"]):
        # Answered before anything heavy is imported.
        from dynobox import __version__

        print(f"dynobox {__version__}")
        return
    if sys.platform == "win32":
        sys.exit("error: dynobox runs on Linux and macOS, not on Windows; use WSL 2")
    if sys.argv[1:3] == ["trace", "--"]:
        # A hook runs before every tool call.
        from dynobox.guest.hook_tracer import trace_command

        sys.exit(trace_command(sys.argv[2:]))
    import gc
    import os

    gc.set_threshold(*GC_THRESHOLDS)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them reads every installed package
    from dynobox.cli.main import cli
    from dynobox.cli.process import shielded

    with shielded():
        cli(prog_name="dynobox")


if __name__ == "__main__":
    main()
