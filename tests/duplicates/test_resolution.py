import random
from collections import defaultdict
from functools import cache

import pytest

from benchmarks.dedup_steps import dedup_round
from crawl_ops.duplicates.entries import enter
from crawl_ops.duplicates.resolution import copies_of
from crawl_ops.duplicates.signature import LENIENT, alike, sign
from crawl_ops.storage.records.duplicates import Arrival
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables.packed import CELL
from crawl_ops.storage.tables.sqlite import SqliteTables

TABLES = "signatures", "bands", "copies"


@cache
def story(seed, edition=0, start=0):
    """Editions differ in a date line. Stories with another `start` overlap, the less the further apart."""
    words = [f"{seed}w{n}" for n in range(start, start + 300)]
    return sign("Story", " ".join([f"edition {edition} of day {edition}", *words]))


def page(url, at, signature=None, canonical=""):
    return Arrival(url, signature or story("a", url), canonical, at)


class CountingTables(SqliteTables):
    calls = rows = 0

    def get(self, table, keys, columns=None):
        self.calls, self.rows = self.calls + 1, self.rows + len(keys)
        return super().get(table, keys, columns)

    def create(self):
        super().create()
        with self._open() as db:
            db.execute("PRAGMA synchronous = OFF")

    def scan(self, *arguments):
        self.calls += 1
        return super().scan(*arguments)


class Corpus:
    def __init__(self, tables):
        self.tables, self.version, self.copies = tables, 0, {}

    def round(self, *arrivals, gone=(), parts=1):
        self.tables.calls = self.tables.rows = 0
        self.version += 1
        resolution = dedup_round(self.tables, self.version, arrivals, gone, parts)
        for table, keys in resolution.writes.deletes.items():
            assert resolution.writes.puts.get(table, {}).keys().isdisjoint(keys)
        assert all(url not in gone and self.copies.get(url, "") != now for url, now in resolution.duplicate_of.items())
        self.copies = {
            url: now for url, now in (self.copies | resolution.duplicate_of).items() if now and url not in gone
        }
        return resolution

    def cells(self):
        return [row[CELL] for table in TABLES for _, row in self.tables.scan(table)]


@pytest.fixture
def corpus(tmp_path):
    yield from opened(tmp_path / "tables.db")


@pytest.fixture
def twin(tmp_path):
    yield from opened(tmp_path / "twin.db")


def opened(path):
    tables = CountingTables(path)
    tables.create()
    yield Corpus(tables)
    tables.close()


def test_the_earliest_page_is_the_original_then_the_shortest_url_then_the_first(corpus):
    corpus.round(page("aaa", 5), page("zz", 5), page("yy", 5), page("b", 6), page("other", 1, story("b")))
    assert corpus.copies == dict.fromkeys(["aaa", "zz", "b"], "yy")
    assert corpus.round(page("c", 7)).duplicate_of == {"c": "yy"}
    corpus.round(page("archived", 2))
    assert corpus.copies == dict.fromkeys(["aaa", "zz", "yy", "b", "c"], "archived")


def test_a_replay_and_unknown_removals_change_nothing(corpus):
    corpus.round(page("a", 1), page("b", 2, canonical="a"))
    before, again = corpus.cells(), corpus.round(page("a", 9), page("b", 0, canonical="a"), gone=["never seen"])
    assert (again.writes, again.duplicate_of, corpus.cells()) == (Writes(), {}, before)


def test_only_copies_and_their_families_are_left_to_the_last_step(corpus):
    def stories(edition):
        return [page(f"page{n}", n, story(n, edition)) for n in range(20)]

    assert corpus.round(*stories(0), parts=3).writes == Writes()
    assert corpus.round(*stories(1)[1:], gone=["page0"], parts=3).writes == Writes()
    assert corpus.round(page("copy", 30, story(7)), parts=3).duplicate_of == {"copy": "page7"}
    signed = enter(corpus.tables, stories(2), ["copy"], 3, Writes())
    assert ([each.url for each in signed.arrivals], signed.gone) == (["page7"], ["copy"])


def test_the_latest_arrival_of_a_url_counts_unless_it_is_gone(corpus):
    corpus.round(page("a", 1), page("b", 3), page("b", 2, story("b")), page("c", 4), gone=["c"])
    assert corpus.copies == {"b": "a"}


@pytest.mark.parametrize("replacement", [None, story("b"), sign("", "")], ids=["gone", "rewritten", "emptied"])
def test_a_copy_takes_the_place_of_an_original(corpus, replacement):
    corpus.round(page("a", 1), page("b", 2), page("c", 3), page("d", 4))
    resolution = corpus.round(page("a", 5, replacement)) if replacement else corpus.round(gone=["a"])
    assert resolution.duplicate_of == {"b": "", "c": "b", "d": "b"}
    assert (copies_of(corpus.tables, "a", 9), copies_of(corpus.tables, "b", 9)) == ([], ["c", "d"])


def test_an_edited_page_keeps_its_seniority_and_a_rewritten_one_does_not(corpus):
    corpus.round(page("old", 0, story("b")), page("a", 1), page("b", 2))
    assert corpus.round(page("a", 3, story("a", "corrected"))).duplicate_of == {}
    assert corpus.round(page("old", 4)).duplicate_of == {"old": "a"}
    assert corpus.round(page("b", 5, story("c"))).duplicate_of == {"b": ""}


def test_an_original_that_drifts_away_leaves_its_copies(corpus):
    corpus.round(page("a", 1), page("b", 2), page("c", 3))
    for step in range(1, 9):
        corpus.round(page("a", 3 + step, story("a", start=20 * step)))
    assert corpus.copies == {"c": "b"}


@pytest.mark.parametrize("together", [True, False], ids=["one round", "a round each"])
@pytest.mark.parametrize(
    ("links", "original"),
    [
        ({"a": "c"}, "c"),
        ({"b": "c"}, "c"),
        ({"c": "b"}, "b"),
        ({"a": "b", "b": "c"}, "c"),
        ({"b": "b", "c": "c"}, "a"),
        ({"a": "b", "b": "a"}, "a"),
        ({"b": "c", "c": "b"}, "a"),
        ({"a": "other", "b": "nowhere"}, "a"),
    ],
)
def test_canonical_links(corpus, links, original, together):
    pages = [page(url, at, canonical=links.get(url, "")) for at, url in enumerate("abc")]
    corpus.round(page("other", 0, story("b")))
    for arrivals in [pages] if together else zip(pages):
        corpus.round(*arrivals)
    assert corpus.copies == {url: original for url in "abc" if url != original}


def test_the_earliest_page_returns_when_the_canonical_link_is_withdrawn(corpus):
    corpus.round(page("a", 1), page("b", 2), page("c", 3, canonical="b"))
    assert corpus.round(page("c", 4)).duplicate_of == {"a": "", "b": "a", "c": "a"}


def test_many_copies_of_one_page_keep_rows_small_and_later_rounds_cheap(corpus):
    urls = [f"https://shop.example/?session={n:05}" for n in range(3000)]
    corpus.round(page("home", 0), *(page(url, 1, story("a"), "home") for url in urls))
    assert max(map(len, corpus.cells())) < 4000
    assert (copies_of(corpus.tables, "home", 100), copies_of(corpus.tables, "home", 0)) == (urls[:100], [])
    corpus.round(page("late", 2, canonical="home"), gone=urls[:1])
    assert corpus.tables.rows < 50
    corpus.round(gone=["home"])
    assert corpus.copies == dict.fromkeys([*urls[2:], "late"], urls[1])


def test_many_pages_of_one_template_keep_rows_small_and_reads_few(corpus):
    def product(number, extra=""):
        return sign("", " ".join([*(f"menu{n}" for n in range(120)), *(f"{number}w{n}" for n in range(80)), extra]))

    corpus.round(*(page(f"page{n}", n, product(n)) for n in range(1000)))
    assert corpus.copies == {}
    assert max(map(len, corpus.cells())) < 200
    resolution = corpus.round(*(page(f"copy{n}", 1000 + n, product(n, "sold out")) for n in range(1000)))
    assert corpus.copies == {f"copy{n}": f"page{n}" for n in range(1000)}
    assert resolution.candidates < 20 * 1000
    corpus.round(*(page(f"page{n}", 2000 + n, product(n, "back in stock")) for n in range(1000)))
    assert corpus.tables.calls < 15


@pytest.mark.parametrize("seed", range(20))
def test_invariants_hold_after_any_history_and_for_any_partitions(corpus, twin, seed):
    rng = random.Random(seed)
    urls = [f"u{n}" for n in range(rng.choice([5, 12, 30]))]
    # Overlapping stories make likeness intransitive, so that which pages belong together depends on the history.
    starts = range(0, 200, 20) if seed % 2 else [0]
    live, since, topics = {}, {}, {}
    for _ in range(40):
        gone = rng.sample(urls, rng.randrange(3))
        arrivals = []
        for url in rng.sample([url for url in urls if url not in gone], rng.randrange(len(urls) // 2 + 1)):
            topic, at = rng.choice(["a", "a", "a", "b", None]), rng.randrange(50)
            signature = story(topic, rng.randrange(3), rng.choice(starts)) if topic else sign("", "")
            canonical = rng.choice(["", rng.choice(urls)])
            arrivals.append(Arrival(url, signature, canonical, at))
            content = signature, "" if canonical == url else canonical
            if live.get(url) != content:
                since[url] = min(at, since[url]) if url in live and topics[url] == topic else at
            live[url], topics[url] = content, topic
        live = {url: content for url, content in live.items() if url not in gone}
        one, other = corpus.round(*arrivals, gone=gone), twin.round(*arrivals[::-1], gone=gone[::-1], parts=3)
        assert (one.writes, one.duplicate_of, corpus.cells()) == (other.writes, other.duplicate_of, twin.cells())

        for copy, original in corpus.copies.items():
            assert original in live
            assert original not in corpus.copies
            assert alike(live[copy][0], live[original][0], LENIENT)
        for url in urls:
            listed = sorted(copy for copy, original in corpus.copies.items() if original == url)
            assert sorted(copies_of(corpus.tables, url, 99)) == listed
        if len(starts) == 1:
            assert corpus.copies == expected_copies(live, since, topics)
    corpus.round(gone=urls)
    assert corpus.cells() == []


def expected_copies(live, since, topics):
    links = defaultdict(dict)
    for url, (_, canonical) in live.items():
        links[topics[url] or url][url] = canonical
    copies = {}
    for family in links.values():
        _, _, _, original = min(
            (url not in family.values() or family[url] in family, since[url], len(url), url) for url in family
        )
        copies |= {url: original for url in family if url != original}
    return copies
