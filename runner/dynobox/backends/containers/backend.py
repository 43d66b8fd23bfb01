"""Makes a container for each trial, and removes it."""

import os
import secrets
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from dynobox.backends.containers import scripts
from dynobox.backends.containers.daemon import OWNER, RUN, TRIAL, Daemon, DaemonError, owner, remove
from dynobox.backends.containers.networks import Networks
from dynobox.backends.containers.site import HOLDER, ContainerSite, Image
from dynobox.records.errors import SetupFailed, Skipped
from dynobox.records.protocols import Backend, Site
from dynobox.records.status import SkipKind
from dynobox.records.wiring import TrialDirs

DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class ContainerBackend(Backend):
    contains_trial = True
    capabilities = frozenset({"container", "isolation"})

    def __init__(self, daemon: Daemon, image: str | None, readable: Sequence[Path]) -> None:
        self._daemon, self._wanted, self._readable = daemon, image, readable
        self._lock = threading.Lock()
        self._image: Image | None = None
        self._absent: str | None = None
        self._networks = Networks(daemon)
        self._rootless = False

    @contextmanager
    def open(self, dirs: TrialDirs) -> Iterator[Site]:
        labels = {OWNER: owner(), RUN: str(dirs.root.parent)}
        with ExitStack() as stack:
            try:
                image = self._prepare()
                network = stack.enter_context(self._networks.lend(labels))
                name = f"dynobox-trial-{secrets.token_hex(6)}"
                stack.callback(self._remove, name)
                command = stack.enter_context(_holder(dirs))
                self._start(name, image, network, command, dirs, labels | {TRIAL: str(dirs.root)})
                site = ContainerSite(self._daemon, name, image, dirs, rootless=self._rootless)
            except OSError as error:
                needs = f"a container of {self._wanted}, which needs /bin/sh, did not come up"
                raise SetupFailed(f"{needs}: {error}") from None
            yield stack.enter_context(closing(site))

    def close(self) -> None:
        self._networks.close()

    def _prepare(self) -> Image:
        with self._lock:
            if not (self._image or self._absent):
                try:
                    self._image = self._find_image()
                except DaemonError as error:
                    self._absent = str(error)
            if not self._image:
                raise Skipped(SkipKind.NOT_INSTALLED, str(self._absent))
            return self._image

    def _find_image(self) -> Image:
        name, wanted = self._daemon.name, self._wanted
        if not wanted:
            raise DaemonError(f"the backend {name} has no image; set backends.{name}.image in dynobox.yaml")
        try:
            with self._daemon.session(f"find the image {wanted}") as api:
                found = api.inspect_image(wanted)  # type: ignore[no-untyped-call]
                self._rootless = any("rootless" in each for each in api.info()["SecurityOptions"] or ())
        except DaemonError as error:
            if error.status == 404:
                raise DaemonError(f"{name} has no image {wanted}; pull or build it first") from None
            raise
        pairs = (each.partition("=") for each in (found.get("Config") or {}).get("Env") or ())
        return Image(wanted, found["Id"], {"PATH": DEFAULT_PATH} | {key: value for key, _, value in pairs})

    def _start(
        self,
        name: str,
        image: Image,
        network: str,
        command: list[str],
        dirs: TrialDirs,
        labels: dict[str, str],
    ) -> None:
        with self._daemon.session("start it") as api:
            api.create_container(
                image.id,
                command,
                name=name,
                entrypoint=["/bin/sh"],
                # A rootless engine's root is the caller.
                user="0:0" if self._rootless else f"{os.getuid()}:{os.getgid()}",
                environment={"HOME": str(dirs.home)},
                working_dir="/",
                labels=labels,
                stop_signal="SIGKILL",
                healthcheck={"test": ["NONE"]},
                use_config_proxy=False,
                host_config=api.create_host_config(
                    init=True,
                    auto_remove=True,
                    network_mode=network,
                    mounts=self._mounts(dirs),
                    security_opt=["label=disable"],  # or SELinux would have the user's files relabelled
                ),
            )
            api.start(name)

    def _mounts(self, dirs: TrialDirs) -> list[Any]:
        from docker.types import Mount

        folders: list[Path] = []
        for folder in sorted(set(self._readable)):
            if folder.is_dir() and not any(map(folder.is_relative_to, folders)):
                folders.append(folder)
        mounts = [Mount(str(each), str(each), "bind", read_only=True) for each in folders]
        scratch = dirs.root.parent
        if any(map(scratch.is_relative_to, folders)):  # hides the canary and the other trials
            mounts.append(Mount(str(scratch), None, "tmpfs"))
        return [*mounts, *(Mount(str(each), str(each), "bind") for each in (dirs.root, dirs.shared) if each)]

    def _remove(self, name: str) -> None:
        with suppress(DaemonError):  # its network then stays too, which `close` reports
            remove(self._daemon, "container", name)


@contextmanager
def _holder(dirs: TrialDirs) -> Iterator[list[str]]:
    """The arguments of a shell that lasts as long as this context."""
    if sys.platform != "linux":
        yield ["-c", scripts.NO_LIFELINE, HOLDER]
        return
    pipe = dirs.private / "lifeline"
    os.mkfifo(pipe, 0o600)
    with open(pipe, "r+b", buffering=0):
        yield ["-c", scripts.LIFELINE, HOLDER, str(pipe)]
