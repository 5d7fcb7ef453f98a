"""What the comparison downloads. It is kept in the user's cache, apart from the product's environment."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")
HERITRIX = Path(__file__).with_name("heritrix")


class Unavailable(Exception):
    """Says what is missing, and how to get it."""


def program(name: str, package: str) -> str:
    if found := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return found
    raise Unavailable(f"{name} is missing: install it (on Debian, apt-get install {package})")


def debian_package(name: str) -> Path:
    """Its files, unpacked and not installed."""

    def unpack(folder: Path) -> None:
        advice = "Run apt-get update, leave it out with --sites, or give folders of your own with --folders"
        if not shutil.which("apt-get"):
            raise Unavailable("the sites are Debian packages, and need apt-get. Give folders of HTML with --folders")
        _run(folder, f"{name} could not be downloaded. {advice}", "apt-get", "download", name)
        (archive,) = folder.glob("*.deb")
        _run(folder, f"{name} could not be unpacked", "dpkg-deb", "--extract", archive, ".")
        archive.unlink()

    return _cached(name, unpack)


def peers_python() -> Path:
    """One that has Scrapy, Crawlee and Crawl4AI, and is of the same version as the product's."""
    uv, pins = Path(sys.executable).with_name("uv"), PROGRAMS / "requirements.txt"

    def install(folder: Path) -> None:
        problem = "Scrapy, Crawlee and Crawl4AI could not be installed"
        _run(folder, problem, uv, "venv", "--relocatable", "--python", sys.executable, ".")
        _run(folder, problem, uv, "pip", "install", "--python", "bin/python", "--compile-bytecode", "-r", pins)

    return _cached(f"python-{_digest(pins.read_text(), sys.version, sys.base_prefix)}", install) / "bin/python"


def heritrix_class_path() -> str:
    pom, launcher = HERITRIX / "pom.xml", HERITRIX / "OneJob.java"

    def install(folder: Path) -> None:
        maven, javac = program("mvn", "maven"), program("javac", "default-jdk-headless")
        problem = "Maven could not fetch Heritrix"
        _run(folder, problem, maven, "--batch-mode", "--quiet", "--file", pom, f"-DoutputDirectory={folder}")
        _run(folder, "Heritrix needs JDK 17 or later", javac, "-proc:none", "-cp", "*", "-d", ".", launcher)

    folder = _cached(f"heritrix-{_digest(pom.read_text(), launcher.read_text())}", install)
    return f"{folder}:{folder}/*"


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "crawl-ops/peers" / name
    if not folder.is_dir():
        print(f"Fetching into {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Renamed when whole, so that an interrupted download never passes for an installation.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, name)
            partial.mkdir()
            fill(partial)
            partial.rename(folder)
    return folder


def _digest(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


def _run(folder: Path, problem: str, *command: str | Path) -> None:
    ended = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if ended.returncode:
        raise Unavailable(f"{problem}:\n{ended.stdout[-1000:].strip()}")
