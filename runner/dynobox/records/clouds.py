"""Providers other than a CLI's own, which it reaches with other credentials."""

from collections.abc import Mapping

from dynobox.frozen import frozen

AWS = (
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
GOOGLE = ("GOOGLE_APPLICATION_CREDENTIALS",)


@frozen
class Cloud:
    name: str
    credentials: tuple[str, ...]  # variables, of which any one will do
    # The variable that turns it on. Without one, the model's name or a settings file chooses it.
    switch: str = ""
    keyless: bool = True  # a machine's own role or a login under HOME may serve instead

    def chosen_by(self, env: Mapping[str, str]) -> bool:
        if self.switch:
            return env.get(self.switch, "").strip().lower() not in ("", "0", "false", "no", "off")
        return any(env.get(name, "").strip() for name in self.credentials)
