"""The search index is made again, whatever has happened to it."""

import os
import shutil

import pytest

from crawl_ops.runner import jobs
from crawl_ops.search import generations
from crawl_ops.search.index import SearchIndex
from crawl_ops.search.update import Update
from crawl_ops.sinks.search_choice import update_local_index
from crawl_ops.storage.crawl import Crawl
from support.sites import article

WORDS = ["heron", "stork", "otter"]


def overwrite(file, unseen):
    """`unseen` is as a disk does it, with no trace in the file's size or time."""
    before = file.stat()
    with file.open("r+b") as stream:
        stream.write(b"\xff" * 30)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns + (not unseen)))


@pytest.fixture
def folder(crawl, site):
    site.routes = {f"/{word}": article(word) for word in WORDS}
    with crawl(*map(site.url, site.routes)).open() as stored:
        return stored.store.index_folder(stored.tables_id)


def assert_finds_all(crawl, site, words=WORDS):
    assert [crawl.search(word) for word in words] == [[site.url(f"/{word}")] for word in words]


def test_a_search_mends_the_loss_of_any_file_and_any_write_to_one(crawl, site, folder):
    shutil.rmtree(folder)
    assert_finds_all(crawl, site)
    for ending in ("current.json", "meta.json", "*.idx", "*.term", "*.pos", "*.store", "*.fast", "*.fieldnorm"):
        for damage in (os.unlink, lambda file: overwrite(file, unseen=False)):
            damage(next(folder.rglob(ending)))
            assert_finds_all(crawl, site)


def test_damage_that_shows_only_in_the_middle_of_a_search(crawl, site, folder):
    overwrite(next(folder.rglob("*.store")), unseen=True)
    assert generations.open_current(folder)
    assert_finds_all(crawl, site)


def test_a_crawl_goes_on_over_a_damaged_index(crawl, site, folder):
    for ending in ("*.term", "*.idx", "*.store"):
        overwrite(next(folder.rglob(ending)), unseen=True)
    site.routes["/crane"] = article("crane")
    assert crawl(site.url("/crane")).status().state == "finished"
    assert_finds_all(crawl, site, [*WORDS, "crane"])


def test_a_whole_index_is_not_thrown_away(folder):
    assert (generations.discard_if_damaged(folder), bool(generations.open_current(folder))) == (False, True)


@pytest.mark.parametrize("drop_tables", [Crawl.erase, jobs.rebuild])
@pytest.mark.parametrize("step", [(SearchIndex, "updating"), (Update, "commit")])
def test_an_update_that_loses_its_tables_leaves_no_index_and_no_error(crawl, folder, monkeypatch, drop_tables, step):
    shutil.rmtree(folder)
    usual = getattr(*step)

    def overtaken(*arguments):
        monkeypatch.setattr(*step, usual)
        with crawl.open() as other:
            drop_tables(other)
        return usual(*arguments)

    monkeypatch.setattr(*step, overtaken)
    with crawl.open() as stored:
        stored.tables.get("roots", ["any"])  # An open connection still reads a file that is deleted.
        update_local_index(stored)
    assert not folder.exists()
