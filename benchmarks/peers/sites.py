"""Folders of HTML, each served by nginx as a host on loopback, and what its log says that a crawler got."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import IPv4Address
from pathlib import Path

from benchmarks.peers.cache import Unavailable, debian_package, program

PACKAGES = {
    "python3.11-doc": "python3.11/html",
    "postgresql-doc-15": "postgresql-doc-15/html",
    "sqlite3-doc": "sqlite3",
    "apache2-doc": "apache2-doc/manual",
    "git-doc": "git-doc",
    "debian-handbook": "debian-handbook/html",
    "python-django-doc": "python-django-doc/html",
}
"""With the folder of each under /usr/share/doc."""
_FIRST_ADDRESS = IPv4Address("127.0.5.1")
_ROBOTS = r'location = /robots.txt { try_files $uri @open; } location @open { return 200 "User-agent: *\nAllow: /\n"; }'
"""Every site has one, since Crawl4AI would ask for a missing one again before each page."""
_CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr crit;
events { worker_connections 1000; }
http {
  types { text/html html htm; text/css css; text/plain txt; application/pdf pdf;
          image/gif gif; image/jpeg jpg jpeg; image/png png; image/svg+xml svg; }
  default_type application/octet-stream;
  sendfile on; keepalive_requests 1000000;
  log_format pages '$status $sent_http_content_type $server_addr $uri?$args';
  access_log access.log pages;
  client_body_temp_path temp; fastcgi_temp_path temp; proxy_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
  %s
}
"""


@dataclass(frozen=True)
class Site:
    name: str
    folder: Path

    @property
    def has_home_page(self) -> bool:
        """One that has none is crawled from listings of its folders."""
        return (self.folder / "index.html").is_file()

    def read_pages(self) -> int:
        """Returns their size. The first crawler then finds them in memory, as the later ones do."""
        return sum(len(path.read_bytes()) for path in self.folder.rglob("*.htm*") if path.is_file())


@dataclass
class Visit:
    seeds: list[str]
    requests: int = 0
    pages: set[str] = field(default_factory=set)
    """The HTML that was sent with status 200, as the site's name and the decoded path. A folder is its index.html."""


def packaged_site(package: str) -> Site:
    return Site(package, debian_package(package) / "usr/share/doc" / PACKAGES[package])


def nginx() -> str:
    return program("nginx", "nginx-light")


@contextmanager
def serving(sites: Sequence[Site], scratch: Path) -> Iterator[Visit]:
    """The visit's requests and pages are known when the block has ended."""
    hosts = {str(_FIRST_ADDRESS + number): site for number, site in enumerate(sites)}
    with socket.create_server((str(_FIRST_ADDRESS), 0)) as probe:
        port = probe.getsockname()[1]
    servers, visit = "", Visit([])
    for address, site in hosts.items():
        (scratch / address).symlink_to(site.folder.absolute())  # So that no path needs quoting.
        listings, home = ("off", "index.html") if site.has_home_page else ("on", "")
        servers += f"server {{ listen {address}:{port}; root {address}; autoindex {listings}; {_ROBOTS} }}\n"
        visit.seeds.append(f"http://{address}:{port}/{home}")
    (scratch / "nginx.conf").write_text(_CONFIGURATION % servers)
    with subprocess.Popen([nginx(), "-p", f"{scratch}/", "-e", "stderr", "-c", "nginx.conf"]) as server:
        try:
            while not (scratch / "nginx.pid").exists():  # It is written once the addresses are bound.
                if server.poll() is not None:
                    raise Unavailable("nginx could not start")
                time.sleep(0.02)
            yield visit
        finally:
            server.terminate()
    for line in (scratch / "access.log").read_text().splitlines():
        status, media_type, address, path = line.split(" ", 3)
        visit.requests += 1
        if (status, media_type) == ("200", "text/html"):
            visit.pages.add(hosts[address].name + path.removesuffix("?-"))  # The log has a dash for no query.
