"""Opens the sink that an address names, and puts its failures in words that are safe to store and show."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from crawl_ops.errors import CrawlError, InputError
from crawl_ops.plugins import SINKS, installed
from crawl_ops.sinks.address import Address
from crawl_ops.sinks.protocol import Sink, Target
from crawl_ops.sinks.rows import columns_of
from crawl_ops.text import printable

_EXTRAS = {"boto3": "s3", "botocore": "s3", "opensearchpy": "opensearch", "psycopg": "postgresql", "pysolr": "solr"}


@contextmanager
def open_sink(address: Address, crawl: str, table: str) -> Iterator[Sink]:
    """Yields the open sink for a crawl's table, and closes it afterwards."""
    with closing(make_sink(address, crawl, table)) as sink:
        sink.open()
        yield sink


def make_sink(address: Address, crawl: str, table: str) -> Sink:
    """Returns the sink for a crawl's table, unopened. Raises InputError if no sink or no client is installed for it."""
    systems = installed(SINKS)
    if address.system not in systems:
        raise InputError(f"no sink takes {printable(address.system, 30)}://; there are {', '.join(sorted(systems))}")
    try:
        make = systems[address.system].load()
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        raise InputError(f"it needs {error.name}: install crawl-ops with its `{_EXTRAS[error.name]}` extra") from None
    sink: Sink = make(Target(address, crawl, table, columns_of(table)))
    return sink


def in_words(problem: Exception | str, address: Address | None) -> str:
    """Returns a sink's error, or its reason for refusing a row, as one line with no secret in it."""
    text = str(problem) if isinstance(problem, CrawlError | str) else f"{type(problem).__name__}: {problem}"
    return printable(" ".join((address.redacted(text) if address else text).split()), 400)
