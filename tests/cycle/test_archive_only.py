import pytest

from crawl_ops.errors import InputError
from crawl_ops.jobs.replay import prepare_replay
from crawl_ops.runner import jobs
from crawl_ops.stages.parse import pages as page_reader
from support.crawling import Crawler
from support.sites import Answer, article, moved

FEED = "<rss><channel><item><link>{}</link></item></channel></rss>"


@pytest.fixture
def birds(site):
    announcement = "<link rel=alternate type=application/rss+xml href=/feed>"
    site.routes = {
        "/": article("birds", ("/heron", "Herons"), "/old", "/missing", "/private", "/torn.pdf"),
        "/torn.pdf": Answer(b"%PDF-1.4 torn", headers={"Content-Type": "application/pdf"}),
        "/heron": article("heron", "/tern", head=announcement) + "<form action=/find><input type=search name=q></form>",
        "/tern": article("tern", "/"),
        "/old": moved("/tern"),
        "/private": article("private", "/copy", head="<meta name=robots content=noindex>"),
        "/copy": article("tern", "/"),
        "/feed": Answer(FEED.format(site.url("/news")), headers={"Content-Type": "application/rss+xml"}),
        "/news": article("news"),
    }
    return site


def replay(crawl):
    with crawl.open() as stored:
        for folder in prepare_replay(stored, stored.last_revision()):
            jobs.analyse(stored, folder)
            jobs.apply_prepared(stored, folder)


def table(crawl, name, *fields):
    return sorted(tuple(row[field] for field in fields) for row in crawl.rows(name))


def test_archiving_and_replaying_ends_as_a_whole_crawl_does(store, birds):
    whole, archive = Crawler(store, "whole")(birds.url()), Crawler(store, "archive")(birds.url(), archive_only=True)
    assert (archive.rows("pages"), archive.rows("forms"), archive.search("heron")) == ([], [], [])
    assert len(whole.rows("pages")) == 6
    alike = {"urls": ("url", "status", "depth"), "links": ("source", "target", "anchor")}
    alike["changes"] = "url", "kind"
    for name, fields in alike.items():
        assert table(archive, name, *fields) == table(whole, name, *fields)

    birds.visits.clear()
    replay(archive)
    alike["urls"] += ("reason",)
    alike |= {"pages": ("url", "title", "text", "category", "simhash", "duplicate_of"), "forms": ("url", "action")}
    for name, fields in alike.items():
        assert table(archive, name, *fields) == table(whole, name, *fields)
    assert archive.search("heron") == whole.search("heron") != []
    assert not birds.visits


def test_parse_reads_no_page_again_even_when_rounds_have_no_room_to_go_on(store, birds, monkeypatch):
    del birds.routes["/torn.pdf"]
    whole = Crawler(store, "whole")(birds.url())
    reopened, responses_of = [], page_reader.responses_of

    def noting(crawl, content, outcomes):
        reopened.extend(outcome.entry.url for outcome in outcomes)
        return responses_of(crawl, content, outcomes)

    monkeypatch.setattr(page_reader, "responses_of", noting)
    archive = Crawler(store, "archive")(birds.url(), archive_only=True, round__per_host=1)
    assert reopened == []
    for name, fields in {"urls": ("url", "status"), "links": ("source", "target", "anchor")}.items():
        assert table(archive, name, *fields) == table(whole, name, *fields)


@pytest.mark.parametrize("analysed", [False, True])
def test_an_archived_page_has_changed_when_its_bytes_have(crawl, birds, analysed):
    crawl(birds.url(), archive_only=True)
    if analysed:
        replay(crawl)
    birds.routes["/tern"] = article("tern", "/", body="Now with other words.")
    del birds.routes["/news"]
    crawl.revisit("all")
    changes = [row for row in table(crawl, "changes", "url", "kind") if row[1] != "new"]
    assert changes == [(birds.url("/news"), "gone"), (birds.url("/tern"), "changed")]
    replay(crawl)
    assert "Now with other words." in crawl.pages()[birds.url("/tern")]["text"]
    assert birds.url("/news") not in crawl.pages()


def test_analysis_can_be_turned_on_later_with_no_false_change(crawl, birds):
    crawl(birds.url(), archive_only=True).revisit("all", archive_only=False)
    assert len(crawl.pages()) == 6
    assert [row["kind"] for row in crawl.rows("changes")] == ["new"] * 6


def test_it_cannot_look_for_forms(crawl, site):
    with pytest.raises(InputError, match="archive_only reads no forms"):
        crawl(site.url(), archive_only=True, topic="birds", deep_web__enabled=True)
