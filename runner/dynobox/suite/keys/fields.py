"""Kinds of field that scenario files and the suite file share."""

import copy
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from dynobox.records.pins import Pin
from dynobox.records.plan import PermissionMode
from dynobox.records.source import unknown_name
from dynobox.values import Placed, Shell, listed

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_SPAN = r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?(ms|s|m|h) ?"
_LONGEST = 24 * 3600


def seconds(value: Any) -> float:
    text = str(value)
    spans = text + "s" if text[-1:].isdigit() and text.replace(".", "").isdigit() else text
    if not re.fullmatch(f"(?:{_SPAN})+", spans):
        raise ValueError(f"'{text}' is not a duration; write one like 90s, 5m or 1h30m")
    total = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_SPAN, spans))
    if not 0 < total <= _LONGEST:
        raise ValueError(f"'{text}' must be more than 0 and at most 24h (a bare number counts seconds)")
    return total


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", text):
        raise ValueError(f"'{text}' may hold only letters, digits, '.', '_' and '-', and at most 200 of them")
    return text


def _env_name(text: str) -> str:
    if not re.fullmatch(r"[^=\s\0]+", text):
        raise ValueError(f"'{text}' is not the name of an environment variable")
    return text


def _var_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        raise ValueError(
            f"'{text}' is not a variable's name: use letters, digits and '_', and no digit first"
        )
    if text.startswith("DYNOBOX_"):
        raise ValueError(f"'{text}' is reserved: dynobox sets the names that start with DYNOBOX_")
    return text


Argument = Annotated[str, AfterValidator(_no_nul)]
Text = Annotated[Argument, AfterValidator(_filled)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Command = Annotated[Shell, AfterValidator(_no_nul), AfterValidator(_filled)]
Commands = Annotated[tuple[Command, ...], BeforeValidator(listed)]
Duration = Annotated[float, BeforeValidator(seconds)]
Identifier = Annotated[str, AfterValidator(_identifier)]
EnvName = Annotated[str, AfterValidator(_env_name)]
EnvNames = Annotated[tuple[EnvName, ...], BeforeValidator(listed)]
ShellMode = Literal["strict", "plain"]
Home = Literal["fresh", "inherit"]
Vars = dict[Annotated[str, AfterValidator(_var_name)], Argument]


def _known_harness(name: str, info: ValidationInfo) -> str:
    known = (info.context or {}).get("harness_ids")
    if "@" in name:
        raise ValueError(f"'{name}': this key takes a harness without a version")
    if known is not None and name not in known:
        raise ValueError(unknown_name("harness", name, known))
    return name


HarnessId = Annotated[str, AfterValidator(_known_harness)]


class HarnessChoice(Placed):
    id: HarnessId
    model: Text | None = None
    models: Texts = ()  # holds `model` too
    permission_mode: PermissionMode | None = None
    version: Text | None = None
    home: Home | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_id(cls, data: Any) -> Any:
        data = {"id": data} if isinstance(data, str) else data
        if not (isinstance(data, dict) and isinstance(data.get("id"), str) and "@" in data["id"]):
            return data
        if "version" in data:
            raise ValueError("give the version after '@' or as 'version', not both")
        split = copy.copy(data)  # keeps its place in the file
        split["id"], split["version"] = Pin.parse(data["id"])
        return split

    @model_validator(mode="after")
    def _one_list_of_models(self) -> Self:
        if self.model is None or self.models == (self.model,):
            return self
        if self.models:
            raise ValueError("give 'model' or 'models', not both")
        return self.model_copy(update={"models": (self.model,)})


def _some(choices: tuple[HarnessChoice, ...]) -> tuple[HarnessChoice, ...]:
    if not choices:
        raise ValueError("must name at least one harness")
    return choices


Harnesses = Annotated[tuple[HarnessChoice, ...], BeforeValidator(listed), AfterValidator(_some)]
ExitCode = Annotated[int, Field(ge=0, le=255)]
