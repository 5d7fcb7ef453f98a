"""A sink's address, which is a secret: in an Airflow connection inside a task, and otherwise in the environment."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote, unquote

from crawl_ops.errors import InputError
from crawl_ops.settings.access import secret_in_environment
from crawl_ops.text import printable

_URL = re.compile(
    r"(?P<scheme>[a-z][a-z\d+.-]*)://(?:(?P<login>[^:/?#]*)(?::(?P<password>[^/?#]*))?@)?"
    r"(?P<server>[^@/?#]*)(?P<path>[^?#]*)(?:\?(?P<query>[^#]*))?",
    re.IGNORECASE,
)
_SERVERS = re.compile(r"(?:(?:[\w.%-]+|\[[\da-f:.]+\])(?::\d{1,5})?(?:,|$))*", re.IGNORECASE)
_SECRET_OPTION = re.compile("pass|pwd|token|secret|credential|auth$|key$", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Address:
    """The parts of `scheme://login:password@server/path?options`, percent-decoded. Its `repr` shows none of them."""

    scheme: str
    server: str
    """The host, and the port if one was given."""
    path: str
    login: str = ""
    password: str = ""
    options: Mapping[str, str] = field(default_factory=dict)
    connect: Callable[[], Any] | None = None
    """Makes the system's client, if an Airflow hook does the logging in."""

    @classmethod
    def parse(cls, text: str, source: str) -> Self:
        """Reads a URL. Raises InputError, which starts with `source` and repeats no part of the text."""
        parts = _URL.fullmatch(text.strip())
        # A `/` or `?` in a password would make a host of the user's name, and a path of the rest.
        is_cut = parts and parts["server"] and "@" in (parts["path"] or parts["query"] or "")
        if not parts or not _SERVERS.fullmatch(parts["server"]) or is_cut:
            raise InputError(
                f"{source} must hold an address such as file:///folder or postgresql://user:password@host/database, "
                "with any login in it percent-encoded"
            )
        pairs = (pair.partition("=") for pair in (parts["query"] or "").split("&") if pair)
        path, login, password = (unquote(parts[name] or "") for name in ("path", "login", "password"))
        options = {unquote(name): unquote(value) for name, _, value in pairs}
        return cls(parts["scheme"].lower(), parts["server"], path, login, password, options)

    @property
    def system(self) -> str:
        """The name of the sink's entry point: the scheme, up to any `+`."""
        return self.scheme.partition("+")[0]

    @property
    def shown(self) -> str:
        """The address without its login and its options, any of which may be a secret."""
        return f"{self.scheme}://{self.server}{self.path}"

    @property
    def place(self) -> str:
        """What tells this sink from another: the address without its login and its secret options."""
        options = "&".join(f"{name}={value}" for name, value in self.options.items() if not _SECRET_OPTION.search(name))
        return self.shown + (f"?{options}" if options else "")

    def check_options(self, *known: str) -> None:
        """Raises InputError if the address has any other option."""
        if unknown := sorted(self.options.keys() - set(known)):
            takes = ", ".join(known) or "none"
            raise InputError(f"its address has the option `{printable(unknown[0], 30)}`; {self.system} takes {takes}")

    def web_root_and_name(self, example: str) -> tuple[str, str]:
        """Splits `system+https://host/path/name` into `https://host/path` and the name. Raises InputError if unlike."""
        protocol, (path, _, name) = self.scheme.partition("+")[2], self.path.rstrip("/").rpartition("/")
        if protocol not in ("http", "https") or not self.server or not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError(f"expected an address such as {example}")
        return f"{protocol}://{self.server}{quote(path)}", name

    def redacted(self, message: str) -> str:
        """Returns a message without the password and the secret options."""
        hidden = [self.password, *(value for name, value in self.options.items() if _SECRET_OPTION.search(name))]
        for secret in filter(None, hidden):
            message = message.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return message


Connections = Callable[[str], Address | None]
"""Gives the address in the connection with this id, if there is one."""


def find_address(name: str, connections: Connections | None = None) -> Address:
    """Returns the address in the connection `name`, or else in the variable of that name in capitals.

    Raises InputError if it is missing or malformed.
    """
    if connections and (address := connections(name)):
        return address
    return Address.parse(*secret_in_environment(name, connections is not None))
