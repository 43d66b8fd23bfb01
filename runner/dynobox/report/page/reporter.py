"""report.html. The run's text is only ever JSON in it, never markup."""

import base64
import hashlib
from pathlib import Path

from dynobox.records.results import Outcome
from dynobox.report.base import Reporter
from dynobox.report.page.data import page_data
from dynobox.report.upload import Upload
from dynobox.store.files import dumps, write_text
from dynobox.store.folder import REPORT

_HERE = Path(__file__).parent
# They become one script, in this order.
_SCRIPTS = ("dom.js", "run.js", "address.js", "matrix.js", "things.js", "trial.js", "page.js")


class Page(Reporter):
    def __init__(self, folder: Path, upload: Upload | None = None) -> None:
        super().__init__(folder)
        self._upload = upload

    def end(self, outcome: Outcome) -> None:
        write_text(self.folder / REPORT, page(outcome, self.folder, self._upload))


def page(outcome: Outcome, folder: Path, upload: Upload | None = None) -> str:
    style, script = _read("page.css"), "".join(['"use strict";\n', *map(_read, _SCRIPTS)])
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    data = dumps(page_data(outcome, folder, upload)).replace("<", "\\u003c")  # nothing can close its element
    return _read("page.html").format(policy=policy, style=style, script=script, data=data)


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
