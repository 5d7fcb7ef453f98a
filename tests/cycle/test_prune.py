"""A prune frees old rounds, and nothing that is current or that a rebuild needs."""

import os
import shutil
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawl_ops.errors import CrawlError, InputError, Pruned
from crawl_ops.jobs import checkpoint, kept_captures, prune, replay
from crawl_ops.jobs.replay import prepare_replay
from crawl_ops.jobs.warc_import import prepare_import
from crawl_ops.queries.versions import diff, history, stored_response
from crawl_ops.rounds.journal import working_set, write_once
from crawl_ops.rounds.local_index import current_index
from crawl_ops.rounds.submit import request
from crawl_ops.runner import jobs
from crawl_ops.runner.round import CLOSING_STAGES
from crawl_ops.stages.classify import classify
from crawl_ops.stages.dedup import dedup
from crawl_ops.stages.fetch import fetch
from crawl_ops.stages.generate import generate
from crawl_ops.stages.inject import inject
from crawl_ops.stages.links import links
from crawl_ops.stages.parse import parse
from crawl_ops.stages.update import update
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.files.local import LocalFiles
from crawl_ops.storage.records.fetching import Record
from crawl_ops.storage.records.pages import scan_pages
from crawl_ops.storage.records.writes import Batch
from crawl_ops.storage.segment import PRUNED
from crawl_ops.storage.store import embedded_store
from crawl_ops.storage.tables import TABLES
from crawl_ops.storage.tables.sqlite import SqliteTables
from crawl_ops.storage.warc import response_record, responses_at
from crawl_ops.web.response import Response
from support.crawling import Crawler, changes
from support.sites import Answer, html, text


class Cut(BaseException):
    pass


def aged(crawl, site):
    """Crawled and revisited: /1 has changed, /2 is gone, and the sitemap and /3 were confirmed by a 304."""

    def with_etag(body):
        return lambda visit: (
            Answer(status=304) if visit.headers["If-None-Match"] else Answer(body, headers={"ETag": "1"})
        )

    site.grow(5)
    site.routes["/robots.txt"] = text(f"Sitemap: {site.url('/map')}")
    site.routes["/map"] = with_etag(f"<urlset><url><loc>{site.url('/3')}</loc></url></urlset>")
    site.routes["/3"] = with_etag(html("steady"))
    crawl(site.url(), revisit__grace=0)  # So that no page is fetched again as a witness.
    crawl.between = time.time()
    site.routes |= {"/1": html("rewritten", "/4"), "/2": text("", 404)}
    return crawl.revisit("all")


@pytest.fixture
def old(crawl, site):
    return aged(crawl, site)


def run_prune(crawl, before=None):
    with crawl.open() as stored:
        return jobs.prune(stored, before or time.time())


def seen(crawl):
    """What a user sees, with each page's stored response in place of its address."""
    rows = {table: crawl.rows(table) for table in ("pages", "urls", "links", "changes")}
    rows["pages"] = [{key: value for key, value in row.items() if "warc" not in key} for row in rows["pages"]]
    with crawl.open() as stored:
        hits = sorted(hit.url for hit in current_index(stored).search("rewritten OR steady OR site:127.0.2.1").hits)
        for page in scan_pages(stored.tables):
            (response,) = responses_at(stored, [Record(page.warc_file, page.warc_offset, page.warc_length)])
            newest = len(history(stored, page.url))
            assert response == stored_response(stored, page.url)
            rows[page.url] = response.body, stored_response(stored, page.url, newest).body, diff(stored, page.url, 0)
    assert hits
    return rows, hits


def dump(crawl):
    with crawl.open() as stored:
        return {table: dict(stored.tables.scan(table)) for table in TABLES}


def lose_tables_and_rebuild(crawl):
    with crawl.open() as stored:
        stored.tables.drop()
    with crawl.open() as stored:
        jobs.rebuild(stored)


def size(crawl):
    with crawl.open() as stored:
        return stored.files.size(stored.path)


def folder_of(crawl):
    with crawl.open() as stored:
        return Path(stored.files.address(stored.path))


def test_nothing_current_is_lost_by_prunes_and_rebuilds_and_the_crawl_goes_on(any_store, site, monkeypatch):
    monkeypatch.setattr(kept_captures, "ROWS_PER_FILE", 2)
    monkeypatch.setattr(checkpoint, "PIECE_BYTES", 1000)
    crawl = aged(Crawler(any_store), site)
    before, at_first = seen(crawl), size(crawl)
    # First only the old versions' rounds, while later ones hold the captures of unchanged pages.
    for limit, kept in ((crawl.between, 2), (None, 5), (None, 5)):
        (pruning,) = run_prune(crawl, limit)
        assert (pruning.kept, seen(crawl)) == (kept, before)
        tables = dump(crawl)
        lose_tables_and_rebuild(crawl)
        assert (dump(crawl), seen(crawl)) == (tables, before)
    assert 0 < size(crawl) < at_first * 0.75

    site.routes |= {"/4": html("later", "/5"), "/5": html("new")}
    assert {"later", "new", "steady"} < set(crawl.revisit("all").titles().values())
    tables = dump(crawl)
    with crawl.open() as stored:
        jobs.rebuild(stored)
        assert [version.kind for version in history(stored, site.url("/1"))] == ["new", "changed"]
        with pytest.raises(InputError, match="no longer stored"):
            diff(stored, site.url("/1"))
        assert "+title: later" in diff(stored, site.url("/4"))
    assert dump(crawl) == tables


def test_the_files_are_freed_and_what_is_kept_is_a_valid_archive(old, site):
    run_prune(old), run_prune(old)
    *freed, _ = sorted((folder_of(old) / "segments").iterdir())
    left = {path.name for folder in freed for path in folder.iterdir()}
    assert left == {"plan.json", "done.json", PRUNED, "pruning.json"}
    assert len(list((folder_of(old) / "checkpoints").iterdir())) == 1
    (archive,) = folder_of(old).rglob("*.warc.gz")
    with archive.open("rb") as stream:
        urls = [record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(stream, check_digests="raise")]
    assert sorted(urls[1:]) == [site.url(path) for path in ("/", "/1", "/3", "/4", "/map")]


def test_imports_age_by_their_captures_and_are_replayed_by_those_days(store, site, tmp_path):
    day, page = 1_600_000_000, Response(200, "OK", [("Content-Type", "text/html")], html("archived").encode())
    (tmp_path / "old.warc.gz").write_bytes(response_record(site.url("/old"), page, day, None))
    site.grow(2)
    crawl = Crawler(store)(site.url())
    with crawl.open() as stored:
        (folder,) = prepare_import(stored, request(stored), [tmp_path / "old.warc.gz"], pytest.fail)
        jobs.apply_prepared(stored, folder)
        (pruning,) = jobs.prune(stored, time.time() - 86400)
        assert (pruning.rounds, pruning.kept, stored.has(f"{folder}/warc")) == (1, 1, False)
        files = sorted(folder_of(crawl).rglob("*"))
        assert jobs.prune(stored, time.time() - 86400) == []
        assert sorted(folder_of(crawl).rglob("*")) == files
        with pytest.raises(Pruned):
            jobs.apply_prepared(stored, folder)
        assert prepare_replay(stored, request(stored), day + 1, day + 86400) == []
        (folder,) = prepare_replay(stored, request(stored), day, day + 1)
        assert jobs.analyse(stored, folder)["pages"] == 1


@pytest.mark.parametrize("prune_comes", ["while picking", "before parsing", "after parsing"])
def test_a_replay_outlives_a_prune(old, site, prune_comes, monkeypatch):
    def prune_first(segment):
        if segment.number == 1:
            run_prune(old)
        return archived_in(segment)

    archived_in = replay.archived_in
    if prune_comes == "while picking":
        monkeypatch.setattr(replay, "archived_in", prune_first)
    with old.open() as stored:
        (folder,) = prepare_replay(stored, request(stored, changes({"extract": {"lead": "p"}})))
        if prune_comes == "after parsing":
            jobs.analyse(stored, folder)
        if prune_comes != "while picking":
            site.routes["/4"] = html("newer than the replay")
            run_prune(old.revisit("all"))
        jobs.apply_prepared(stored, folder)
    rows, _ = seen(old)
    assert [row["fields"] for row in rows["pages"]] == [{"lead": f"This is {row['title']}."} for row in rows["pages"]]
    tables = dump(old)
    lose_tables_and_rebuild(old)
    assert dump(old) == tables


def test_a_folder_that_was_never_applied_is_freed_after_a_week(old, monkeypatch):
    with old.open() as stored:
        (folder,) = prepare_replay(stored, request(stored))
        assert jobs.prune(stored, 1) == []
        monkeypatch.setattr(prune, "ABANDONED_SECONDS", 0)
        assert [(each.rounds, each.abandoned) for each in jobs.prune(stored, 1)] == [(0, 1)]
        assert stored.files.list(stored.locate(folder)) == ["plan.json", PRUNED]
        with pytest.raises(CrawlError, match="start the job again"):
            jobs.apply_prepared(stored, folder)


def test_cleared_and_thawed_work_of_pruned_rounds_does_no_harm(old, site):
    with old.open() as stored:
        jobs.rebuild(stored)
    run_prune(old), run_prune(old)
    tables, asked, files = dump(old), site.asked(), sorted(folder_of(old).rglob("*"))
    with old.open() as stored:
        last, *freed = stored.segments(newest_first=True)
        for segment in freed:
            for stage in (inject, generate, *CLOSING_STAGES[:-1]):
                with pytest.raises(Pruned):
                    stage(stored, segment.number)
            for stage in (fetch, parse, classify, update, links, dedup):
                with pytest.raises(Pruned):
                    stage(stored, segment.number, 0)
        assert sorted(folder_of(old).rglob("*")) == files

        def late():
            db = working_set(stored, freed[0])
            db.writes.put("robots", "late", 0)
            return Batch(db.change(0))

        with pytest.raises(Pruned):
            write_once(stored, freed[0], "inject", 0, late)
        checkpoint.write_checkpoint(stored, freed[0].number)
        assert stored.numbers("checkpoints") == [last.number]
    assert (dump(old), site.asked()) == (tables, asked)


@pytest.mark.crash
@pytest.mark.parametrize(("mishap", "every"), [("cut", 1), ("cut and lost tables", 9), ("frozen", 7)])
def test_a_prune_survives_a_mishap_after_any_write(old, tmp_path, monkeypatch, mishap, every):
    monkeypatch.setattr(kept_captures, "ROWS_PER_FILE", 4)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    before, writes, strikes_at = seen(old), count(), -1

    def interrupted(write):
        def wrapped(*args):
            result = write(*args)
            if next(writes) == strikes_at:
                if mishap != "frozen":
                    raise Cut
                run_prune(crawl)  # It finishes this prune, and then prunes its round too.
            return result

        return wrapped

    for owner, name in ((LocalFiles, "commit"), (LocalFiles, "delete"), (SqliteTables, "put")):
        monkeypatch.setattr(owner, name, interrupted(getattr(owner, name)))
    for attempt in count(0, every):
        crawl = Crawler(embedded_store(shutil.copytree(tmp_path / "home", tmp_path / f"copy-{attempt}")))
        writes, strikes_at = count(), attempt
        with suppress(Cut):
            run_prune(crawl, old.between)
        if next(writes) <= attempt:
            break
        if mishap == "cut and lost tables":
            lose_tables_and_rebuild(crawl)
        run_prune(crawl, old.between)
        if mishap == "frozen":
            lose_tables_and_rebuild(crawl)
        assert seen(crawl) == before, f"after write {attempt}"
        assert not (folder_of(crawl) / "segments/00000001/warc").exists()
    assert attempt > 30


def test_a_lost_archive_does_not_stop_a_prune_but_a_lost_checkpoint_stops_a_rebuild(old, site, caplog):
    shutil.rmtree(folder_of(old) / "segments/00000001/warc")
    titles = old.titles()
    assert run_prune(old)[0].kept < 5
    assert "warc.gz is missing" in caplog.text
    shutil.rmtree(folder_of(old) / "checkpoints")
    with Crawl(old.store, old.name) as stored, pytest.raises(CrawlError, match="cannot be rebuilt"):
        jobs.rebuild(stored)
    assert (old.titles(), old.status().state) == (titles, "running")


def test_the_command_says_what_it_did(old, command):
    assert "--older-than: expected" in command("prune", "test", "--older-than", "soon", expect=2).stderr
    assert "nothing is older than 30d" in command("prune", "test").stdout
    assert "kept 5 current responses" in command("prune", "test", "--older-than", "0").stdout
    titles = old.titles()
    shutil.rmtree(command.home / "tables")
    assert "replayed 4 pages" in command("replay", "test", "--rebuild").stdout
    assert old.titles() == titles
