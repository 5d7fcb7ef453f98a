"""Parses one response at a time in another process, for those who have no batches to hand out."""

from functools import partial
from typing import Self

import msgspec

from crawl_ops.content.document import Document
from crawl_ops.content.extraction import Extraction
from crawl_ops.content.parsers import parse_response
from crawl_ops.content.sandbox.limits import MAX_SECONDS
from crawl_ops.content.sandbox.process_pool import ProcessPool
from crawl_ops.settings.model import ContentSettings, Settings
from crawl_ops.web.response import Response

_DOCUMENT = msgspec.msgpack.Decoder(Document)


class IsolatedParser:
    """Runs `parse_response` in a confined process, which is replaced when a document crashes it or takes too long."""

    def __init__(
        self,
        agent: str,
        extraction: Extraction | None = None,
        keeps_connections: bool = True,
        content: ContentSettings | None = None,
        robots_meta: bool = True,
    ) -> None:
        self._read = partial(
            parse_response, agent=agent, extraction=extraction, content=content, robots_meta=robots_meta
        )
        self._forks = ProcessPool(self._parse, self._lost, MAX_SECONDS, keeps_connections)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Returns a parser that reads pages as a round with these settings does."""
        agent, extraction = settings.fetch.agent, Extraction.of(settings)
        return cls(agent, extraction, content=settings.content, robots_meta=settings.robots_meta)

    def parse(self, url: str, response: Response) -> Document:
        """Returns the response's document, which has an `error` if it could not be read. Never raises."""
        return _DOCUMENT.decode(self._forks.one((url, response)))

    def close(self) -> None:
        """Ends the process."""
        self._forks.close()

    def _parse(self, fetched: tuple[str, Response]) -> bytes:
        return msgspec.msgpack.encode(self._read(*fetched))

    def _lost(self, fetched: tuple[str, Response], reason: str) -> bytes:
        return msgspec.msgpack.encode(refused(fetched[1], reason))


def refused(response: Response, reason: str) -> Document:
    """Returns the document for a response that cost its parser's process. `reason` is as `ProcessPool` gives it."""
    return Document(response.media_type, error=f"its parser {reason}")
