"""The globs of `inputs` and `ignore`."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from dynobox.suite.keys.fields import Text
from dynobox.values import listed


def _glob(text: str) -> str:
    if text.startswith("!"):
        raise ValueError(
            f"'{text}': a glob cannot be negated; to except a file from 'ignore', list it in 'inputs'"
        )
    if text.startswith(("/", "~/")):
        raise ValueError(f"'{text}' must be relative to this file's folder")
    return text


Globs = Annotated[tuple[Annotated[Text, AfterValidator(_glob)], ...], BeforeValidator(listed)]
