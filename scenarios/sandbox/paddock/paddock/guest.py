"""Starts, uses and stops a checkout's guest."""

import fcntl
import json
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from paddock.project import PROGRAM, Project, hosts_file, log, main_repository

PUBLISH_ON = "127.0.0.1"


def bubblewrap(project: Project, writable: Sequence[Path | str] = ()) -> list[str]:
    """The host is read-only, but for the checkout, TMPDIR and `writable`."""
    argv = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    argv += ["--unshare-pid", "--unshare-uts", "--hostname", "paddock-guest", "--cap-drop", "ALL"]
    for each in (project.root, main_repository(project.root) / ".git", tempfile.gettempdir(), *writable):
        argv += ["--bind-try", str(each), str(each)]
    return argv


@contextmanager
def _turn(project: Project) -> Iterator[None]:
    """One command at a time."""
    project.state.mkdir(parents=True, exist_ok=True)
    with open(project.state / "lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            caller = shlex.join(sys.argv[1:])
            print(f"paddock: `{caller}` on {socket.gethostname()} waits for its turn", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _control(project: Project) -> Iterator[tuple[socket.socket, str]]:
    folder = os.open(project.state, os.O_RDONLY)  # a socket's own path may be too long
    with socket.socket(socket.AF_UNIX) as control:
        yield control, f"/proc/self/fd/{folder}/control"
    os.close(folder)


def _ask(project: Project, request: object, streams: Sequence[int] = (0, 1, 2)) -> int:
    with _control(project) as (control, address):
        if control.connect_ex(address):
            raise OSError("the guest's first process has exited, and its services with it")
        spare = [socket.socket() for _ in range(32)]
        socket.send_fds(control, [b"."], [*streams, *(each.fileno() for each in spare)])
        control.sendall(json.dumps(request).encode())
        control.shutdown(socket.SHUT_WR)
        return int(control.recv(16) or 255)


def path_without_shims() -> str:
    folders = os.environ["PATH"].split(":")
    return ":".join(each for each in folders if not Path(each, ".paddock-shims").exists())


def _start(project: Project, argv: Sequence[str], streams: Sequence[int], *, wait: bool = True) -> int:
    # A shim on the guest's PATH would send the command here again, and wait for its own turn.
    env = {
        **os.environ,
        "PATH": path_without_shims(),
        "npm_config_cache": str(project.state / "npm"),
        "PADDOCK_LOG": "",
        "PADDOCK_PLATFORM": "paddock-linux",  # a real guest may have another system or processor
    }
    if Path(env.get("SHELL", "")).parent.joinpath(".paddock-shims").exists():
        env["SHELL"] = "/bin/bash"
    cwd = Path.cwd() if wait and Path.cwd().is_relative_to(project.root) else project.root
    return _ask(project, {"start": {"args": argv, "env": env, "cwd": str(cwd)}, "wait": wait}, streams)


def routes(project: Project) -> dict[str, int]:
    file = project.state / "routes.json"
    found: dict[str, int] = json.loads(file.read_text()) if file.exists() else {}
    return found


def address(project: Project, service: str) -> str:
    if port := routes(project).get(service):
        return (project.state / "url").read_text() or f"http://127.0.0.1:{port}/"
    return f"port {project.config['services'][service]['port']} in the guest"


def _boot(project: Project) -> None:
    # A guest belongs to the paddock.json that started it, not to a later checkout at the same path.
    origin, stamp = project.state / "origin", str((project.root / "paddock.json").stat().st_ctime_ns)
    if (project.state / "control").exists() and origin.read_text() == stamp:
        return
    stop(project)
    origin.write_text(stamp)
    services, hosts = project.config.get("services", {}), project.state / "hosts"
    hosts.write_text(hosts_file(project.config.get("allow", [])))
    listeners = {name: socket.create_server((PUBLISH_ON, routes(project).get(name, 0))) for name in services}
    published = {services[name]["port"]: listener.fileno() for name, listener in listeners.items()}
    ports = {name: listener.getsockname()[1] for name, listener in listeners.items()}
    (project.state / "routes.json").write_text(json.dumps(ports))
    front = project.state / "url"  # of a front on the host, to advertise in place of the port
    url = os.environ.get("PADDOCK_URL", front.read_text() if front.exists() else "")
    front.write_text(url)
    with _control(project) as (control, path), open(project.state / "guest.log", "a") as output:
        control.bind(path)
        control.listen()
        argv = [*bubblewrap(project), "--unshare-net", "--as-pid-1"]
        argv += ["--ro-bind", str(hosts), "/etc/hosts"]
        given = json.dumps(
            [control.fileno(), published, project.config.get("command", "true"), urlsplit(url).port]
        )
        subprocess.Popen(
            ["flock", str(project.state / "alive"), *argv, *PROGRAM, "init", given],
            pass_fds=[control.fileno(), *published.values()],
            cwd=project.root,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    log(event="up", ports=len(ports))
    with chdir(project.root):
        _provision(project)


def _provision(project: Project) -> None:
    with open(os.devnull) as nothing, open(project.state / "guest.log", "a") as output:
        streams = (nothing.fileno(), output.fileno(), output.fileno())
        ready = project.root / ".paddock-ready"
        if not ready.exists():
            if _start(project, ["/bin/sh", "-c", project.config.get("setup", "true")], streams):
                sys.exit(f"paddock: set-up failed:\n{(project.state / 'guest.log').read_text()}")
            ready.touch()
        for service in project.config.get("services", {}).values():
            _start(project, ["/bin/sh", "-c", service["command"]], streams, wait=False)


def prepare(project: Project, platform: str) -> tuple[str, int]:
    """Work that needs the network, which the guest lacks, is done for it on the host."""
    done = subprocess.run(
        f"{project.config.get('prepare', 'true')} {shlex.quote(platform)}",
        shell=True,
        cwd=project.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    log(event="prepare", platform=platform, exitCode=done.returncode)
    return done.stdout, done.returncode


def up(project: Project) -> None:
    with _turn(project):
        _boot(project)


def run(project: Project, argv: Sequence[str], via: str, streams: Sequence[int] = (0, 1, 2)) -> int:
    with _turn(project):
        _boot(project)
        wrapped = list(argv)
        if not os.isatty(streams[1]):  # no one is watching, so keep a copy
            keep = ['"$@" | tee -a "$0"', str(project.state / "output.log")]
            wrapped = ["/bin/bash", "-o", "pipefail", "-c", *keep, *argv]
        code = _start(project, wrapped, streams)
    log(event="guest", via=via, command=" ".join(argv), exitCode=code)
    return code


def stop(project: Project) -> None:
    if (project.state / "control").exists():
        with suppress(OSError):
            _ask(project, None)
        with open(project.state / "alive") as alive:
            fcntl.flock(alive, fcntl.LOCK_EX)  # the guest holds it to its end
        (project.state / "control").unlink()


def down(project: Project) -> None:
    stop(project)
    shutil.rmtree(project.state, ignore_errors=True)
