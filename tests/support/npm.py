"""Real releases of npm, and a registry on loopback for them to install from."""

import io
import json
import os
import tarfile
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

from dynobox.agent_clis.install import install
from dynobox.records.errors import DynoboxError
from dynobox.records.wiring import NpmPackage
from tests.support.project import CACHE, need

NODE = "24.16.0"
RELEASES = {10: "10.9.11", 12: "12.2.3"}


def cli(name, version="1.0.0", executable=None):
    """As much of a harness as installing needs."""
    executable = executable or name.rpartition("/")[2]
    return SimpleNamespace(id=executable, executable=executable, package=NpmPackage(name, version))


def fetched(name, version, executable=None):
    """The folder that has this program from the real registry. It is kept between runs."""
    env = {**os.environ, "DYNOBOX_CACHE_DIR": str(CACHE.with_name("dynobox-tests"))}
    try:
        return str(Path(install(cli(name, version, executable), None, env, print).command[0]).parent)
    except DynoboxError as error:
        need(False, str(error))


def path_with_npm(major):
    return os.pathsep.join((fetched("npm", RELEASES[major]), fetched("node", NODE), "/usr/bin", "/bin"))


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@contextmanager
def registry(folder, packages):
    """Serves each package, given as its manifest and its files or as a list of such. Yields the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        address = f"http://127.0.0.1:{server.server_port}/"
        for name, releases in packages.items():
            _publish(folder, address, name, releases if isinstance(releases, list) else [releases])
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield address
        finally:
            server.shutdown()


def _publish(folder, address, name, releases):
    """The last release is the latest."""
    versions = {}
    for manifest, files in releases:
        manifest = {"name": name, "version": "1.0.0", **manifest}
        archive = f"files/{name}/-/{name.rpartition('/')[2]}-{manifest['version']}.tgz"
        for file in (folder / archive, folder / name):
            file.parent.mkdir(parents=True, exist_ok=True)
        with tarfile.open(folder / archive, "w:gz") as tar:
            for file, text in {"package.json": json.dumps(manifest), **files}.items():
                entry = tarfile.TarInfo(f"package/{file}")
                entry.size, entry.mode = len(text), 0o755
                tar.addfile(entry, io.BytesIO(text.encode()))
        versions[manifest["version"]] = {**manifest, "dist": {"tarball": address + quote(archive, safe="/@")}}
    listing = {"name": name, "dist-tags": {"latest": manifest["version"]}, "versions": versions}
    times = dict.fromkeys(versions, "2025-06-01T00:00:00Z")
    (folder / name).write_text(json.dumps({**listing, "time": times}))
