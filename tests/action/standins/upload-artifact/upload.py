import os
import re
import shutil
import sys
from pathlib import Path

name, folder = os.environ["NAME"], Path(os.environ["FOLDER"])
files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
if os.environ["HIDDEN"] != "true":
    files = [file for file in files if not any(part.startswith(".") for part in file.parts)]
if not files:
    sys.exit(f"no files in {folder}" if os.environ["IF_EMPTY"] == "error" else 0)
for text in [name, *(part for file in files for part in file.parts)]:
    if not text or re.search(r'["\\/:<>|*?\r\n]', text):
        sys.exit(f"not a valid name: {text!r}")

artifact = Path(os.environ["STANDIN_STORE"], name)
if os.environ["OVERWRITE"] == "true":
    shutil.rmtree(artifact, ignore_errors=True)
artifact.mkdir()  # a name can be used once
for file in files:
    (artifact / file).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(folder / file, artifact / file)  # follows links and drops modes
with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
    outputs.write(f"url={artifact.as_uri()}\n")
