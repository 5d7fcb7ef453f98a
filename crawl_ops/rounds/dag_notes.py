"""What DAGs note in a crawl: which rounds each run worked on, and the settings file that defines it."""

import hashlib
from pathlib import Path

from crawl_ops.storage.crawl import Crawl

_SETTINGS_FILE = "tasks/settings-file.json"


def note_run(crawl: Crawl, dag_id: str, run_id: str, number: int) -> None:
    """Notes a round that a DAG run works on."""
    folder = _run_folder(dag_id, run_id)
    # Most runs have one round, and need no folder.
    if number not in crawl.agree(f"{folder}.json", {"round": number}).values():
        crawl.mark(f"{folder}/{number:08}")


def rounds_of_run_in(crawl: Crawl, dag_id: str, run_id: str) -> list[int]:
    """Returns the rounds that were noted for a DAG run, in order."""
    folder = _run_folder(dag_id, run_id)
    first = crawl.find(f"{folder}.json", dict[str, int])
    return sorted({*crawl.numbers(folder), *(first or {}).values()})


def note_settings_file(crawl: Crawl, file: Path) -> None:
    """Notes the file from which the crawl's own DAGs take its settings."""
    if settings_file_of(crawl) != file:
        crawl.delete(_SETTINGS_FILE)
        crawl.commit(_SETTINGS_FILE, str(file))


def settings_file_of(crawl: Crawl) -> Path | None:
    """Returns the settings file that was last noted, which may have been removed since."""
    name = crawl.find(_SETTINGS_FILE, str)
    return Path(name) if name else None


def _run_folder(dag_id: str, run_id: str) -> str:
    return f"tasks/run-{hashlib.sha256(f'{dag_id} {run_id}'.encode()).hexdigest()[:16]}"
