import pytest

from crawl_ops.search import folding
from crawl_ops.search.snippets import LENGTH

FILLER = "Nothing of note happened on that day. "


def test_the_exact_form_comes_first(shelf):
    shelf.add(shelf.page("rare", "glacier melts", language="fr"), one="glacier melts", many="glaciers melts")
    assert shelf.ranked("glaciers")[0] == "many"
    assert shelf.ranked("glacier")[-1] == "many"


def test_a_page_that_dwells_on_another_form_beats_one_that_mentions_it(shelf):
    shelf.add(about="glaciers melt " * 5, aside="glaciers melt " + "rivers flow " * 4)
    assert shelf.ranked("glacier") == ["about", "aside"]


def test_titles_and_word_order_count(shelf):
    shelf.add(
        shelf.page("titled", "a wading bird", title="Grey heron"),
        shelf.page("ordered", "the grey heron", title="Some birds"),
        shelf.page("apart", "heron in grey", title="Some birds"),
    )
    assert shelf.ranked("grey heron") == ["titled", "ordered", "apart"]


def test_links_help_but_within_bounds(shelf):
    scores = {"low": 0.15, "mean": 1, "high": 1e9, "unknown": float("nan")}
    pages = [shelf.page(name, "a heron", title="Birds", link_score=score) for name, score in scores.items()]
    shelf.add(*pages, shelf.page("titled", "a heron", title="Heron", link_score=0.15))
    assert shelf.ranked("heron") == ["titled", "high", "mean", "low", "unknown"]
    assert shelf.ranked("lang:en")[:2] == ["high", "mean"]


@pytest.fixture
def copied(shelf):
    original = shelf.url("original")
    shelf.add(
        shelf.page("copy", "heron heron advert", host="mirror.test", duplicate_of=original, category="arts"),
        shelf.page("worse", "heron advert and so on and so on", host="mirror.test", duplicate_of=original),
        original="heron by the river",
        other="a heron, among many other birds of the marsh",
    )
    return shelf


def test_a_group_appears_once_as_its_original_or_best_copy(copied):
    assert (copied.ranked("heron"), copied.index.search("heron").total) == (["original", "other"], 2)
    assert copied.ranked("advert") == copied.ranked("heron", site="mirror.test") == ["copy"]


def test_facets_give_the_totals_of_the_narrower_searches(copied):
    everything = {"site": {"example.org": 2, "mirror.test": 1}, "language": {"en": 2}, "category": {"arts": 1}}
    assert copied.index.facets("heron") == copied.index.facets("") == everything
    assert copied.index.facets("marsh", language="en")["site"] == {"example.org": 1}


def test_matching_keeps_copies_and_only_the_pages_asked_about(copied):
    asked = {copied.url("copy", "mirror.test"), copied.url("worse", "mirror.test"), copied.url("other")}
    assert copied.index.matching("heron", asked | {copied.url(n) for n in range(100_000)}) == asked
    assert copied.index.matching("heron -advert", asked) == {copied.url("other")}
    assert copied.index.matching("heron", []) == copied.index.matching("", asked) == set()


@pytest.mark.parametrize("exact_up_to", [10_000, 8])
def test_paging_shows_each_group_once(shelf, monkeypatch, exact_up_to):
    monkeypatch.setattr(folding, "EXACT_UP_TO", exact_up_to)
    copies = [shelf.page(f"copy{n}", "heron heron", duplicate_of=shelf.url(0)) for n in range(40)]
    shelf.add(*copies, *(shelf.page(n, "heron") for n in range(25)))
    pages = [shelf.ranked("heron", limit=7, offset=offset) for offset in range(0, 35, 7)]
    assert sorted(int(name) for page in pages for name in page) == list(range(25))
    assert shelf.index.search("heron", limit=0).total == shelf.index.facets("heron")["language"]["en"] == 25
    assert len(shelf.ranked("heron", limit=10**30)) == 25


def test_paging_through_ties_neither_repeats_nor_skips(shelf, monkeypatch):
    monkeypatch.setattr(folding, "EXACT_UP_TO", 8)
    shelf.add(*(shelf.page(n, "heron") for n in range(40)))
    names = [name for offset in range(0, 40, 4) for name in shelf.ranked("heron", limit=4, offset=offset)]
    assert sorted(map(int, names)) == list(range(40))


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        (f"A heron. {FILLER * 200}😀 Herons\nwade in <b>rivers</b>. {FILLER * 9}", "heron river", ["Herons", "rivers"]),
        (f"The day. {FILLER * 3000}See the grey, heron.", '"the grey heron"', ["the grey, heron"]),
        ("无关的内容。" * 400 + "提高信息管理系统的效率", "信息管理 率", ["信息管理", "率"]),
        ("Run the runtime,\x1b running.", "run -absent", ["Run", "running"]),
    ],
    ids=["stems", "phrase", "chinese", "prefix"],
)
def test_the_snippet_is_the_passage_that_matches(shelf, text, query, marked):
    shelf.add(a=text)
    (hit,) = shelf.index.search(query).hits
    assert [hit.snippet[start:end] for start, end in hit.highlights] == marked
    assert len(hit.snippet) <= LENGTH + 2
    assert hit.snippet.isprintable()


def test_a_match_outside_the_text_shows_its_start(shelf):
    shelf.add(shelf.page("a", FILLER * 50, title="Heron"), shelf.page("empty", title="Otter"))
    (hit,) = shelf.index.search("heron").hits
    assert (hit.snippet[: len(FILLER)], hit.snippet[-1], hit.highlights) == (FILLER, "…", [])
    assert shelf.index.search("otter").hits[0].snippet == ""


def test_describe(shelf):
    page = shelf.page("a", "Herons eat fish. Herons!", title="Birds", anchors=["waders"], link_score=2.5)
    shelf.add(page)
    described = shelf.index.describe(page.url)
    assert described.page == page
    assert described.terms["text"] == {"herons": 2, "eat": 1, "fish": 1}
    assert "en:wader" in described.terms["stems"]
    assert shelf.index.describe(shelf.url("b")) is None


def test_hostile_text_is_indexed(shelf):
    shelf.add(shelf.page("a", f"heron \ud800\0 {'x' * 100_000} \u0301", title="\udfff" + "y" * 70_000, anchors=[""]))
    assert shelf.found("heron") == "a"


@pytest.mark.parametrize(
    ("sentence", "scattered"),
    [
        (
            "An index supports one collation per column.",
            "Column index: one collation per index, an index supports it. ",
        ),
        ("索引只支持一种排序，每列都是如此。", "每列都是如此。索引只支持一种排序。好。"),
    ],
)
def test_a_sentence_puts_its_page_first_however_long_that_is(shelf, sentence, scattered):
    shelf.add(
        shelf.page("rival", scattered * 5, title=scattered, link_score=50),
        long=FILLER * 500 + sentence,
        **{f"other{n}": FILLER * 5 for n in range(20)},
    )
    assert shelf.ranked(sentence) == ["long", "rival"]


def test_a_long_title_still_beats_a_page_that_quotes_it(shelf):
    title = "How to watch a log file"
    shelf.add(shelf.page("own", FILLER, title=title), shelf.page("contents", f"{title}. " * 5, link_score=50))
    assert shelf.ranked(title) == ["own", "contents"]


def test_a_sentence_that_a_page_has_letter_for_letter_holds_no_operators(shelf):
    shelf.add(tail="Watch the log with\ntail -F linkname.", plain="Watch the log with tail linkname.")
    assert shelf.ranked("Watch the log with tail -F linkname.") == ["tail"]
    assert shelf.index.facets("Watch the log with tail -F linkname.")["language"] == {"en": 1}
    assert shelf.ranked("Watch the log with tail -linkname") == []
    assert shelf.ranked("Watch the log with -tail") == []
    assert shelf.ranked("Watch the log -F") == ["plain"]
