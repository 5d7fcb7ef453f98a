"""Takes a user's seeds, settings and requests. It needs no lock: the next round to open puts them in force."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from crawl_ops.categories.model_store import keep_model, read_model
from crawl_ops.content.extraction import Extraction
from crawl_ops.errors import InputError
from crawl_ops.frontier.order import Order
from crawl_ops.frontier.seed_files import BadSeed, read_seeds
from crawl_ops.rounds.pausing import lift_interruption
from crawl_ops.rounds.stored_seeds import SpooledSeeds, seed_batches, spooled
from crawl_ops.search.syntax import parse
from crawl_ops.settings.changes import Changes
from crawl_ops.settings.model import Settings
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import NO_PAGE, UrlRow
from crawl_ops.storage.records.rounds import Job, Revision
from crawl_ops.storage.records.totals import RevisitKind
from crawl_ops.storage.store import Store
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.text import printable
from crawl_ops.web.urls import given_url


def submit(
    store: Store, name: str, seeds: Sequence[str | Path], changes: Changes, report: Callable[[BadSeed], None]
) -> Crawl:
    """Stores seeds and settings as a new revision, for inject to take up. Returns the crawl, which it may create.

    `seeds` are added to the crawl's; those in `changes` replace them. `report` is told of each bad seed. Raises
    InputError for bad settings, if no seed given is valid, or if a new crawl has none.
    """
    model = check_changes(store, changes)
    with (
        spooled(read_seeds(changes.seeds, changes.folder, report)) as replacing,
        spooled(read_seeds(seeds, Path(), report)) as added,
    ):
        given = [spool for spool in (replacing, added) if spool.count]
        if (changes.seeds and not replacing.count) or (seeds and not added.count):
            raise InputError("seeds: none of those given is a valid URL")
        crawl = Crawl(store, name) if Crawl.exists(store, name) else None
        if not given and not (crawl and crawl.last_revision()):
            raise InputError(f"seeds: the crawl {name} is new, so it needs at least one seed URL")
        if crawl is None:
            Order(changes.applied_to(Settings()))
            crawl = Crawl.create(store, name)
        for spool in given:
            spool.store(crawl)
        _add(crawl, changes, model, given, replaces_seeds=bool(replacing.count))
    lift_interruption(crawl)
    return crawl


def request(
    crawl: Crawl, changes: Changes | None = None, revisit: RevisitKind | None = None, job: Job | None = None
) -> Revision:
    """Stores and returns a revision that changes settings, or asks for a revisit or a job.

    Raises InputError for bad settings, and for a change to the seeds.
    """
    changes = changes or Changes()
    if "seeds" in changes.values:
        raise InputError("seeds: only starting the crawl can change them")
    return _add(crawl, changes, check_changes(crawl.store, changes), revisit=revisit, job=job)


def check_changes(store: Store, changes: Changes) -> bytes | None:
    """Raises InputError for bad settings. Returns the classifier that they name, if they name one."""
    settings = changes.applied_to(Settings())
    Extraction.of(settings)
    for url in settings.revisit.update_pages:
        given_url("revisit.update_pages", url)
    for watch in settings.watch:
        if watch.query and not parse(watch.query):
            raise InputError(f"watch.query: there is nothing to search for in `{printable(watch.query)}`")
    return read_model(store, settings.classify.model, changes.model_folder) if settings.classify.model else None


def _add(
    crawl: Crawl,
    changes: Changes,
    model: bytes | None,
    given: Sequence[SpooledSeeds] = (),
    replaces_seeds: bool = False,
    revisit: RevisitKind | None = None,
    job: Job | None = None,
) -> Revision:
    names, kept_model = [spool.name for spool in given], model and keep_model(crawl, model)
    while True:
        last = crawl.last_revision() or Revision(0, 0, {}, [], [], 1)
        stored = crawl.settings_of(last)
        settings = changes.applied_to(stored)
        Order(settings)
        in_force = list(dict.fromkeys(names if replaces_seeds else last.seed_files + names))
        rescoped = last.number > 0 and (settings.scope != stored.scope or not set(last.seed_files) <= set(in_force))
        revision = Revision(
            number=last.number + 1,
            at=time.time(),
            settings=settings.model_dump(mode="json"),
            seed_files=in_force,
            named_seeds=[n for n in dict.fromkeys(names) if n not in last.seed_files or _any_gave_no_page(crawl, n)],
            seed_epoch=last.seed_epoch + rescoped,
            model=kept_model or (last.model if settings.classify.model else ""),
            revisit=revisit,
            job=job,
            last_asked=crawl.last_asked() if revisit == "scheduled" else 0,
        )
        if crawl.add_revision(revision):
            return revision


def _any_gave_no_page(crawl: Crawl, seed_file: str) -> bool:
    for seeds in seed_batches(crawl, seed_file):
        rows = get_records(crawl.tables, "urls", [url_key(seed.url) for seed in seeds], UrlRow)
        if any(row.status in NO_PAGE for row in rows.values()):
            return True
    return False
