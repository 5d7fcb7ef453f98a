"""Finds a secret by its name: in an Airflow connection inside a task, and otherwise in the environment."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from crawl_ops.errors import InputError
from crawl_ops.settings.access import secret_in_environment
from crawl_ops.text import printable

_TEXTS = ("url", "login", "password", "token", "form")
_MAPPINGS = ("headers", "cookies")

Connections = Callable[[str], dict[str, Any] | None]
"""Gives the fields of the connection with this id, if there is one."""
_connections = ContextVar[Connections | None]("connections", default=None)


@dataclass(frozen=True, repr=False)
class Secret:
    """A server and what to log in to it with. Its `repr` shows none of that."""

    source: str
    """The setting and the place that it came from, to begin an error with."""
    scheme: str
    address: str
    """The host, and the port if one was given."""
    login: str = ""
    password: str = ""
    token: str = ""
    form: str = ""
    """The address of a login page, into which `login` and `password` then go."""
    headers: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)


@contextmanager
def looking_in(connections: Connections) -> Iterator[None]:
    """Makes `find_secret` try these connections before the environment, within the block."""
    token = _connections.set(connections)
    try:
        yield
    finally:
        _connections.reset(token)


def find_secret(setting: str, name: str) -> Secret:
    """Returns the secret in the connection `name`, or else in the variable of that name in capitals.

    Raises InputError if it is missing or malformed. The message starts with `setting`, and repeats no part of a value.
    """
    connections = _connections.get()
    if connections and (fields := connections(name)) is not None:
        return _secret(f"{setting}: the connection {name}", fields)
    text, source = secret_in_environment(name, connections is not None, f"{setting}: ")
    try:
        return _secret(source, json.loads(text) if text.startswith("{") else {"url": text})
    except json.JSONDecodeError as error:
        raise InputError(f"{source} is not valid JSON, at character {error.pos + 1}") from None


def _secret(source: str, fields: dict[str, Any]) -> Secret:
    for key, value in fields.items():
        if key not in (*_TEXTS, *_MAPPINGS):
            known = ", ".join((*_TEXTS, *_MAPPINGS))
            raise InputError(f"{source} has a field `{printable(key, 20)}`; the fields are {known}")
        if key in _MAPPINGS and not (isinstance(value, dict) and all(map(_is_line, value.values()))):
            raise InputError(f"{source}: expected `{key}` to be an object whose values are each a line of text")
        if key in _TEXTS and not _is_line(value):
            raise InputError(f"{source}: expected `{key}` to be one line of text")
    with suppress(ValueError):
        parts = urlsplit(fields.get("url", ""))
        # A `/`, `?` or `#` in a password would make a host of the user's name.
        if parts.scheme and parts.hostname and parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment:
            found: dict[str, Any] = {"login": unquote(parts.username or ""), "password": unquote(parts.password or "")}
            found |= {key: value for key, value in fields.items() if value and key != "url"}
            found["token"] = found.get("token", "").strip().removeprefix("Bearer ")
            return Secret(source, parts.scheme, parts.netloc.rpartition("@")[2], **found)
    raise InputError(f"{source} must name its server as SCHEME://HOST[:PORT], with any login in it percent-encoded")


def _is_line(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()
