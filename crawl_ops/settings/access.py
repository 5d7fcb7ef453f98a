"""The types of the settings by which a crawl reaches its sites. Their errors never repeat the value, or a file."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from crawl_ops.errors import InputError

PROXY_SCHEMES = ("http", "socks5", "socks5h")
SOCKS_NEEDS_CURL = "a SOCKS proxy needs fetch.transport: curl"
# Whoever can trigger a DAG can set these, and must not reach the worker's other connections and variables by them.
_SECRET_NAME = re.compile(r"\$?(crawl_ops_\w{1,100})", re.ASCII | re.IGNORECASE)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----", re.ASCII)
_MOST_BYTES = 1_000_000


def is_secret_name(text: str) -> bool:
    """Says whether text names a secret: `crawl_ops_NAME` in any case, perhaps after a `$`."""
    return _SECRET_NAME.fullmatch(text) is not None


def secret_in_environment(name: str, tried_connection: bool, prefix: str = "") -> tuple[str, str]:
    """Returns the text in the variable of a secret's name in capitals, and that place in words, after `prefix`.

    Raises InputError if it is not set.
    """
    if text := os.environ.get(variable := name.upper(), "").strip():
        return text, f"{prefix}the variable {variable}"
    if tried_connection:
        raise InputError(f"{prefix}there is no connection {name}, and {variable} is not set on this worker")
    raise InputError(f"{prefix}the variable {variable} is not set (only DAGs can read Airflow's connections)")


def _secret_name(value: str) -> str:
    if not (match := _SECRET_NAME.fullmatch(value)):
        raise ValueError(
            "settings are stored, so expected only the name of a connection or a variable, which starts with "
            "crawl_ops_, such as crawl_ops_wiki"
        )
    return match[1].lower()


def _proxy(value: str) -> str:
    if is_secret_name(value):
        return _secret_name(value)
    if "@" in value:
        raise ValueError("settings are stored, so put a URL with a login in CRAWL_OPS_PROXY, and give crawl_ops_proxy")
    with suppress(ValueError):
        parts = urlsplit(value if "://" in value else f"http://{value}")
        is_bare = re.fullmatch(r"[\w.:\[\]-]+", parts.netloc, re.ASCII) and parts.path in ("", "/") and not parts.query
        if parts.scheme in PROXY_SCHEMES and parts.hostname and parts.port and is_bare:
            return f"{parts.scheme}://{parts.netloc}"
    raise ValueError("expected http://HOST:PORT, socks5://HOST:PORT, or a secret's name such as crawl_ops_proxy")


def holds_certificates(text: str) -> bool:
    """Says whether text is PEM, as opposed to a file's name."""
    return "-----BEGIN" in text


def _certificates(text: str) -> str:
    """Keeps only the certificates, as a PEM file may hold a private key too. Raises ValueError if none is valid."""
    import ssl

    blocks = "".join(f"{block}\n" for block in _CERTIFICATE.findall(text)).replace("\r\n", "\n").replace("\r", "\n")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=blocks)
    except (ssl.SSLError, ValueError):
        raise ValueError("expected the certificates of authorities, in PEM or DER") from None
    return blocks


def read_certificates(path: Path) -> str:
    """Reads a PEM or DER file as PEM text. Raises InputError if it is unreadable or too large."""
    import ssl

    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"fetch.ca: cannot read {path.absolute()}: {error.strerror}") from None
    if len(content) > _MOST_BYTES:
        raise InputError(f"fetch.ca: {path} is larger than {_MOST_BYTES:,} bytes; give only your own authorities")
    text = content.decode("latin-1").replace("\0", "")  # PEM is ASCII, also when it was saved as UTF-16.
    return text if holds_certificates(text) else ssl.DER_cert_to_PEM_cert(content)


SecretName = Annotated[str, AfterValidator(_secret_name)]
ProxyAddress = Annotated[str, AfterValidator(_proxy)]
Certificates = Annotated[str, AfterValidator(_certificates)]
