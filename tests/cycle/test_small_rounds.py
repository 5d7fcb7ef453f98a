"""A revisit that finds little leaves few files, and costs the same however many rounds came before."""

import shutil
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from crawl_ops.rounds.dag_notes import note_run, rounds_of_run_in
from crawl_ops.rounds.due import request_once, why_not_due
from crawl_ops.rounds.handoffs import INJECTED
from crawl_ops.rounds.opening import open_round
from crawl_ops.rounds.submit import request
from crawl_ops.runner.jobs import rebuild
from crawl_ops.stages.finish import finish
from crawl_ops.storage.files.local import LocalFiles
from crawl_ops.storage.records.stages import Injected
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables import TABLES
from support.sites import Answer, article

CLOSED = ["done.json", "pack", "plan.json"]
ARCHIVE = ["warc", "warc/0000-0000.warc.gz"]


class Cut(BaseException):
    pass


def cut(*_):
    raise Cut


def serve(site, title):
    def answer(visit):
        tag = {"ETag": f'"{title}"'}
        is_known = visit.headers["If-None-Match"] == tag["ETag"]
        return Answer(status=304, headers=tag) if is_known else Answer(article(title), headers=tag)

    site.routes["/"] = answer


def last_folder(crawl):
    with crawl.open() as stored:
        return Path(stored.files.address(stored.last_segment().path))


def left(crawl):
    folder = last_folder(crawl)
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def dump(stored):
    return {table: dict(stored.tables.scan(table)) for table in TABLES}


@pytest.fixture
def crawled(crawl, site):
    serve(site, "first")
    return crawl(site.url(), sitemaps=False)


def test_only_responses_and_parsed_pages_stay_loose_and_a_rebuild_finds_the_rest(crawled, site):
    assert left(crawled.revisit()) == CLOSED
    assert left(crawled.revisit("all")) == CLOSED + ARCHIVE
    serve(site, "second")
    tables = ["categories", "categories/0000-0000.parquet", "parsed", "parsed/0000-0000.parquet"]
    assert left(crawled.revisit("all")) == sorted(CLOSED + ARCHIVE + tables)
    assert pq.read_table(last_folder(crawled) / "parsed")["title"].to_pylist() == ["second"]
    assert crawled.search("second") == [site.url()]
    with crawled.open() as stored:
        before = dump(stored)
        rebuild(stored)
        assert dump(stored) == before


def test_tasks_that_are_cleared_or_thawed_after_the_packing_change_nothing(crawled, site):
    with crawled.open() as stored:
        request(stored, revisit="all")
        frozen = stored.segment(open_round(stored))
        assert INJECTED.find(frozen) is None
        crawled.run()
        before, asked = dump(stored), site.asked()
        assert INJECTED.commit(frozen, Injected(queued=99)).queued == 1
        crawled.run_round(stored, frozen.number)
        assert (dump(stored), site.asked(), left(crawled)) == (before, asked, CLOSED + ARCHIVE)


def test_packing_that_is_cut_off_anywhere_is_completed(crawled, monkeypatch):
    with crawled.open() as stored, monkeypatch.context() as patch:
        request(stored, revisit="all")
        patch.setattr(Segment, "pack", cut)
        with pytest.raises(Cut):
            crawled.run()
        patch.undo()
        delete, segment = LocalFiles.delete, stored.last_segment()
        contents = {name: segment.files.read(segment.locate(name)) for name in stored.files.sizes(segment.path)}
        for most in count():
            calls = count()
            patch.setattr(LocalFiles, "delete", lambda *a, c=calls, m=most: cut() if next(c) == m else delete(*a))
            with suppress(Cut):
                finish(stored, segment.number)
                break
            files = stored.last_segment().files
            assert {name: files.read(segment.locate(name)) for name in contents} == contents
    assert most > 10
    assert left(crawled) == CLOSED + ARCHIVE


def test_a_revisit_reads_and_lists_no_more_after_many_rounds(crawled, monkeypatch):
    def calls_of_revisit(key):
        calls = Counter()

        def counting(name, call):
            def counted(*arguments):
                calls[name] += 1
                result = call(*arguments)
                calls["listed"] += len(result) if name == "list" else 0
                return result

            return counted

        with monkeypatch.context() as patch, crawled.open() as stored:
            for name in ("list", "read", "exists"):
                patch.setattr(LocalFiles, name, counting(name, getattr(LocalFiles, name)))
            why_not_due(stored, 2e9)
            request_once(stored, key, "scheduled")
            assert stored.last_asked() == 1
            crawled.run().status()
        return calls

    calls = [calls_of_revisit(f"task-{number}") for number in range(8)]
    assert calls[-1] == calls[2]


@pytest.mark.parametrize("mark", [None, "00000001", "00000099"])
def test_the_newest_round_is_found_whatever_its_mark_says(crawled, mark):
    with crawled.revisit().revisit().open() as stored:
        shutil.rmtree(stored.files.address(stored.locate("newest")))
        if mark:
            stored.mark(f"newest/segments/{mark}")
        assert [segment.number for segment in stored.segments()] == [1, 2, 3]
        assert stored.last_revision().number == 3


def test_a_dag_run_needs_a_folder_only_for_further_rounds(crawled):
    with crawled.open() as stored:
        for number in (4, 4):
            note_run(stored, "revisit", "run", number)
        assert len(stored.files.list(stored.locate("tasks"))) == 1
        note_run(stored, "revisit", "run", 2)
        assert rounds_of_run_in(stored, "revisit", "run") == [2, 4]
