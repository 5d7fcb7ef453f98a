"""How each crawler is run: with no delay, obeying robots.txt, and confined to the seeds' hosts."""

import os
import shutil
import socket
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from benchmarks import local_crawl
from benchmarks.peers.cache import HERITRIX, PROGRAMS, heritrix_class_path, peers_python, program
from benchmarks.usage import Usage, measure
from crawl_ops.queries.status import status

_WGET_SAW_ERROR_PAGES = 8


class Crawler(Protocol):
    """Making one installs it, or raises `Unavailable`."""

    def crawl(self, folder: Path, seeds: list[str]) -> Usage: ...

    def saved(self, folder: Path) -> int:
        """By the crawler's own output. One that fetched pages and then dropped them would look cheap."""


class CrawlOps:
    def __init__(self, settings: Sequence[str]) -> None:
        self._settings = ["fetch.delay=0", *settings]

    def crawl(self, folder: Path, seeds: list[str]) -> Usage:
        return local_crawl.crawl(folder, seeds, self._settings)

    def saved(self, folder: Path) -> int:
        with local_crawl.stored(folder) as crawl:
            return status(crawl).urls["fetched"]


class PythonPeer:
    """Its home is the run's folder, so that it keeps no cache from one run to the next."""

    def __init__(self, script: str) -> None:
        self._command = [peers_python(), PROGRAMS / script]

    def crawl(self, folder: Path, seeds: list[str]) -> Usage:
        return measure([*self._command, *seeds], folder, _variables() | {"HOME": str(folder)})

    def saved(self, folder: Path) -> int:
        with (folder / "pages.jsonl").open("rb") as lines:
            return sum(1 for _ in lines)


class Wget:
    """One for each site, all at once, since wget has a single connection."""

    def __init__(self) -> None:
        self._command = [
            *(program("wget", "wget"), "--no-config", "--no-verbose", "--no-cookies", "--no-hsts", "--no-proxy"),
            *("--recursive", "--level=inf", "--follow-tags=a,area,frame,iframe,meta", "--directory-prefix=pages"),
        ]

    def crawl(self, folder: Path, seeds: list[str]) -> Usage:
        (folder / "seeds.txt").write_text("\n".join(seeds))
        one_site = ["sh", "-c", f'"$@" || [ $? = {_WGET_SAW_ERROR_PAGES} ]', "sh", *self._command]
        return measure(["xargs", "--arg-file=seeds.txt", "-n1", "-P0", *one_site], folder, _variables())

    def saved(self, folder: Path) -> int:
        return sum(path.is_file() for path in (folder / "pages").rglob("*"))


class Heritrix:
    def __init__(self) -> None:
        self._command = [program("java", "default-jdk-headless"), "-cp", heritrix_class_path()]

    def crawl(self, folder: Path, seeds: list[str]) -> Usage:
        shutil.copy(HERITRIX / "job.cxml", folder)
        (folder / "seeds.txt").write_text("\n".join(seeds))
        # It looks up its machine's name for the WARC files. With this, Java asks no name server.
        (folder / "hosts").write_text(f"127.0.0.1 {socket.gethostname()}\n")
        return measure([*self._command, "-Djdk.net.hosts.file=hosts", "OneJob"], folder, _variables())

    def saved(self, folder: Path) -> int:
        lines = (folder / "latest/logs/crawl.log").read_bytes().splitlines()
        return sum(line.split()[1] == b"200" for line in lines)


def _variables() -> dict[str, str]:
    """No proxy, and none of the user's settings for a peer."""
    return {name: os.environ[name] for name in ("PATH", "LANG", "TMPDIR") if name in os.environ}
