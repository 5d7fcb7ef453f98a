"""Every release must open and continue the crawls of those before it. If this fails, mend the code, not the crawl."""

import json
import shutil
import tarfile

import msgspec
import pytest

from crawl_ops.jobs.rebuild import restore
from crawl_ops.links.inlinks import inlink_counts
from crawl_ops.runner import jobs
from crawl_ops.storage.records.rounds import FORMAT
from crawl_ops.storage.store import embedded_store
from crawl_ops.storage.tables.keys import unkey
from support.crawling import Crawler
from support.sites import article
from support.stored_crawls import FOLDER, NAME, observe, serve


def without_additions(now, then):
    """A later release may add fields."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_additions(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_additions, now, then))
    return now


@pytest.mark.xdist_group("stored")  # The stored crawl has a fixed port.
@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_it_reads_the_same_and_is_rebuilt_and_goes_on(number, store, tmp_path, make_site):
    known, crawl = json.loads((FOLDER / f"format-{number}.json").read_text()), Crawler(store, NAME)
    with tarfile.open(FOLDER / f"format-{number}.tar.xz") as tar:
        tar.extractall(tmp_path / "home", filter="data")
    assert without_additions(observe(crawl, **known["asked"]), known["seen"]) == known["seen"]

    rebuilt = Crawler(embedded_store(shutil.copytree(tmp_path / "home/crawls", tmp_path / "files/crawls").parent), NAME)
    with rebuilt.open() as stored:
        jobs.rebuild(stored)
    assert without_additions(observe(rebuilt, **known["asked"]), known["seen"]) == known["seen"]

    site, titles, changes = make_site(known["address"], port=known["port"]), crawl.titles(), crawl.rows("changes")
    serve(site, known["pages"])
    (left,) = (row["url"] for row in known["seen"]["tables"]["urls"] if row["status"] == "unfetched")
    assert crawl(max_depth=None).titles().keys() == {*titles, left}
    assert list(map(site.url, site.asked())) == [left]
    assert crawl.pages()[left]["category"] in {page["category"] for page in known["seen"]["tables"]["pages"]}

    site.routes["/heron"] = article("Purple heron")
    later = [(row["url"], row["kind"]) for row in crawl.revisit("all").rows("changes")[len(changes) :]]
    assert later == [(left, "new"), (site.url("/heron"), "changed")]
    assert crawl.search("purple") == [site.url("/heron")]
    assert [visit.headers["If-None-Match"] for visit in site.visits if visit.path == "/"] == ['"Home"']


@pytest.mark.parametrize("unwritten", [[], ["links-000000000", "dedup"]], ids=["in links and dedup", "before them"])
def test_a_round_of_format_1_that_was_cut_off_goes_on(unwritten, store, tmp_path):
    known, crawl = json.loads((FOLDER / "format-1.json").read_text())["seen"]["tables"], Crawler(store, NAME)
    with tarfile.open(FOLDER / "format-1.tar.xz") as tar:
        tar.extractall(tmp_path / "home", filter="data")
    with crawl.open() as stored:
        inlinks, signed = dict(stored.tables.scan("inlinks")), dict(stored.tables.scan("signatures")).keys()
        stored.delete(stored.segment(7).name)
        for name in ("done.json", "index-update", "linked", "deduplicated"):
            stored.segment(6).delete(name)
        for name in unwritten:
            stored.segment(6).delete(f"writes/1048574-{name}")
        restore(stored, "0123abcd")
    with crawl.open() as stored:
        crawl.run_round(stored, 6)
        counts = inlink_counts(stored.tables, list(map(unkey, inlinks)))
        assert counts == {unkey(key): msgspec.msgpack.decode(row["v"])[0] for key, row in inlinks.items()}
        assert dict(stored.tables.scan("signatures")).keys() == signed
    assert [row["duplicate_of"] for row in crawl.rows("pages")] == [row["duplicate_of"] for row in known["pages"]]
    assert crawl.rows("broken")
