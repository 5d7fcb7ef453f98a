"""A made-up web of any size, whose first pages are served on loopback and are the same at every size.

Its URLs are numbered. The even ones are on a few hosts that answer, and the odd ones on very many that are never asked.
"""

import random
import string
import threading
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from typing import Any

LIVE_HOSTS = 20
MENU_PAGES = 10 * LIVE_HOSTS
KNOWN_PER_PAGE = 10
"""The links of N pages reach over this many times N URLs."""
_URLS_PER_IDLE_HOST = 5
_NEW = 10**9
_SENTENCES_PER_PAGE = 40


@cache
def _words() -> list[str]:
    letters = random.Random(0)
    return ["".join(letters.choices(string.ascii_lowercase, k=letters.randint(2, 9))) for _ in range(20_000)]


@cache
def sentences() -> list[str]:
    """Of about 80 characters. Their words follow Zipf's law, so that they compress about as well as prose."""
    chance, weights = random.Random(0), list(accumulate(1 / rank for rank in range(1, len(_words()) + 1)))
    return [" ".join(chance.choices(_words(), cum_weights=weights, k=12)).capitalize() + "." for _ in range(20_000)]


def path_of(number: int) -> str:
    """Neighbours by number lie far apart in the tables."""
    words, mixed = _words(), zlib.crc32(str(number).encode())
    size = len(words)
    slug = f"{words[mixed // 3 % size]}-{words[mixed // 101 % size]}-{words[mixed // 10_007 % size]}"
    return f"/{words[mixed % 100]}/{slug}-{number}.html"


def idle_host(number: int) -> str:
    """The host of a URL with an odd number."""
    return f"www.site{number // 2 // _URLS_PER_IDLE_HOST}.test"


def urls_by_host(start: int, stop: int) -> tuple[list[range], list[range]]:
    """The numbers from `start` to before `stop`, host by host: of those that answer, and of the idle ones."""
    turn, stretch = 2 * LIVE_HOSTS, 2 * _URLS_PER_IDLE_HOST
    live = [range(start + (first - start) % turn, stop, turn) for first in range(0, turn, 2)]
    firsts = range(start - start % stretch, stop, stretch)
    idle = (range(max(first, start) | 1, min(first + stretch, stop), 2) for first in firsts)
    return live, list(filter(None, idle))


@dataclass(frozen=True)
class WideWeb:
    origins: list[str]
    round_pages: int

    def url(self, number: int) -> str:
        if number % 2:
            return f"https://{idle_host(number)}{path_of(number)}"
        return self.origins[number // 2 % LIVE_HOSTS] + path_of(number)

    def seed_lines(self, known: int) -> Iterator[str]:
        """The scores put the menus into a first round, and the same `round_pages` pages into the second."""
        for number in range(known):
            page, is_idle = divmod(number, 2)
            score = 1 if is_idle or page >= MENU_PAGES + self.round_pages else 4 if page < MENU_PAGES else 2
            yield f"{self.url(number)}\tnutch.score={score}\n"

    def page(self, number: int) -> bytes:
        """It links to its site's menu, to three known and three new URLs there, and to a known one on an idle host."""
        page, chance = number // 2, random.Random(number)
        targets = [2 * menu for menu in range(page % LIVE_HOSTS, MENU_PAGES, LIVE_HOSTS)]
        if page >= MENU_PAGES:
            for step in (1, 2, 3):
                known = number + 2 * step * self.round_pages
                targets += [known, known + _NEW]
            targets.append(2 * _URLS_PER_IDLE_HOST * (page - MENU_PAGES) + 1)
        links = "".join(f'<li><a href="{self.url(target)}">{path_of(target)[1:20]}</a>' for target in targets)
        title, *text = chance.choices(sentences(), k=_SENTENCES_PER_PAGE)
        paragraphs = "".join(f"<p>{' '.join(text[start : start + 4])}</p>" for start in range(0, len(text), 4))
        return f"<!doctype html><title>{title}</title><nav><ul>{links}</ul></nav><main>{paragraphs}</main>".encode()


@contextmanager
def serving(round_pages: int) -> Iterator[WideWeb]:
    web, servers = WideWeb([], round_pages), []
    sentences()  # Or the first requests would all make them at once.
    with ExitStack() as stack:
        for host in range(1, LIVE_HOSTS + 1):
            server = stack.enter_context(ThreadingHTTPServer((f"127.0.9.{host}", 0), partial(_Handler, web)))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            servers.append(server)
            web.origins.append(f"http://127.0.9.{host}:{server.server_port}")
        stack.callback(_shut_down, servers)
        yield web


def _shut_down(servers: list[ThreadingHTTPServer]) -> None:
    """Side by side, as each takes half a second to notice."""
    with ThreadPoolExecutor(len(servers)) as pool:
        pool.map(ThreadingHTTPServer.shutdown, servers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = 2**16

    def __init__(self, web: WideWeb, *arguments: Any) -> None:
        self._web = web
        super().__init__(*arguments)

    def do_GET(self) -> None:
        number = self.path.rpartition("-")[2].removesuffix(".html")
        body = self._web.page(int(number)) if number.isdigit() else b""
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
