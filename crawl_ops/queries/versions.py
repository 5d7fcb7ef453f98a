"""A page's stored responses, and the differences between its versions."""

import heapq
from contextlib import closing
from importlib import import_module

import msgspec

from crawl_ops.content.changes.diffs import DiffLine, Side, compare
from crawl_ops.content.extraction import Extraction
from crawl_ops.content.sandbox.limits import MAX_SECONDS
from crawl_ops.content.sandbox.process_pool import ProcessPool
from crawl_ops.errors import InputError
from crawl_ops.rounds.stored_responses import response_at, response_of_version, side_of
from crawl_ops.settings.model import Settings
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.history import Version, scan_changes, versions_of
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.text import counted, iso
from crawl_ops.web.response import Response


def history(crawl: Crawl, url: str) -> list[Version]:
    """Returns a page's versions, oldest first, which users number from 1. Raises InputError if there are none."""
    if not (versions := versions_of(crawl.tables, url)):
        raise _never_stored(crawl, url)
    return versions


def stored_response(crawl: Crawl, url: str, version: int | None = None) -> Response:
    """Returns the response of one version of a page, by default the newest.

    Raises InputError if the version does not exist, is a removal or was pruned, and LostRecord if it is damaged.
    """
    row = get_records(crawl.tables, "urls", [url_key(url)], UrlRow).get(url)
    if version is None and row and row.capture:
        return response_at(crawl, row.capture.record)
    versions = history(crawl, url)
    chosen = [each for each in versions if each.record][-1] if version is None else _numbered(versions, version)
    if chosen.record is None:
        raise InputError(f"version {version} of {url} is its removal, which has no response")
    return response_of_version(crawl, chosen)


def diff(crawl: Crawl, url: str, old: int | None = None, new: int | None = None, words: bool = False) -> str:
    """Returns `diff_lines` as text. With `words`, those that differ are marked `[-old-]` and `{+new+}`."""
    return "".join(f"{line.text(words)}\n" for line in diff_lines(crawl, url, old, new))


def diff_lines(crawl: Crawl, url: str, old: int | None = None, new: int | None = None) -> list[DiffLine]:
    """Returns a unified diff of title, fields, content and JSON-LD, without noise, by default of the last change.

    Version 0 is an empty page. Raises as `stored_response` does, except that a removal reads as empty.
    """
    versions, settings = history(crawl, url), crawl.newest_settings()
    new = len(versions) if new is None else new
    pair = [_numbered(versions, number) if number else None for number in (new - 1 if old is None else old, new)]
    labels = [f"version {versions.index(v) + 1}, {v.kind} at {iso(v.at)}" if v else "nothing" for v in pair]
    with closing(_sandbox(url, settings)) as sandbox:
        before, after = (_side(crawl, version, sandbox) for version in pair)
    return list(compare(before, after, labels[0], labels[1]))


def recent_changes(crawl: Crawl, limit: int, since: int = 1) -> list[Version]:
    """Returns the last `limit` changes from round `since` on, newest first. It reads no more rounds than it needs."""
    changes: list[Version] = []
    for number in range(crawl.plans.newest(), since - 1, -1):
        changes += heapq.nlargest(
            limit - len(changes), scan_changes(crawl.tables, number, number), lambda each: each.at
        )
        if len(changes) == limit:
            break
    return changes


def _side(crawl: Crawl, version: Version | None, sandbox: ProcessPool[Response]) -> Side:
    if version is None or version.record is None:
        return Side([], [])
    return msgspec.msgpack.decode(sandbox.one(response_of_version(crawl, version)), type=Side)


def _sandbox(url: str, settings: Settings) -> ProcessPool[Response]:
    extraction = Extraction.of(settings)
    import_module("crawl_ops.content.html.parser")  # Once, and not in the fork of every diff.

    def read(response: Response) -> bytes:
        return msgspec.msgpack.encode(side_of(url, response, settings, extraction))

    def failed(_response: Response, reason: str) -> bytes:
        return msgspec.msgpack.encode(Side.of_line(f"could not be parsed: its parser {reason}"))

    return ProcessPool(read, failed, MAX_SECONDS, keeps_connections=False)


def _numbered(versions: list[Version], number: int) -> Version:
    if not 1 <= number <= len(versions):
        raise InputError(
            f"there is no version {number} of {versions[0].url}: it has {counted(len(versions), 'version')}"
        )
    return versions[number - 1]


def _never_stored(crawl: Crawl, url: str) -> InputError:
    return InputError(f"{crawl.name} has stored no page at {url}. For the reason: crawl-ops why {crawl.name} URL")
