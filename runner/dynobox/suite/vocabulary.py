"""The names that a suite's files may use, whether built in or added by an extension."""

from collections.abc import Collection, Mapping
from dataclasses import field

from dynobox.assertions.base import Assertion
from dynobox.assertions.registry import Types
from dynobox.frozen import frozen
from dynobox.records.plan import HOST
from dynobox.records.plugins import PluginFormat
from dynobox.records.source import Problem


@frozen
class Vocabulary:
    harnesses: Collection[str] = ()
    scripted_only: Collection[str] = ()  # harnesses that cannot use a live model
    backends: Collection[str] = (HOST,)
    with_image: Collection[str] = ()  # backends that need one
    capabilities: Collection[str] = ()  # that some harness or backend has
    plugin_formats: Mapping[str, tuple[PluginFormat, ...]] = field(default_factory=dict)  # by harness
    skill_keys: Collection[str] = ()  # of front matter, which some harness reads
    assertions: Mapping[str, type[Assertion]] = field(default_factory=Types)
    digests: Mapping[str, str] = field(default_factory=dict)  # of an extension's code, by assertion type
    extensions: tuple[str, ...] = ()  # their files
    problems: tuple[Problem, ...] = ()  # of extensions; with any, some names are not known
