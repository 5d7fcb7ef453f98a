import random

import pytest

from crawl_ops.search.terms import STEMMED, Analysis, stemmed


@pytest.fixture
def birds(shelf):
    shelf.add(
        shelf.page("heron", "The heron stood in the shallow river.", title="Waders", category="science"),
        shelf.page("otter", "An otter swam up the river, past a heron.", host="www.zoo.test", anchors=["wet animals"]),
        shelf.page("reiher", "Der Reiher am river", host="zoo.test:8080", language="de", category="Wild Life"),
        shelf.page("proxy", "Load mod_proxy with --force, in C++ or not.", host="127.0.0.1", title="Set-up: a guide"),
        shelf.page("mod", "A proxy for a mod.", host="notzoo.test"),
    )
    return shelf


def test_operators_and_filters(birds):
    expected = {
        "HERON": "heron otter",
        "heron shallow": "heron",
        "heron AND shallow": "heron",
        "heron absent": "",
        "waders river": "heron",
        "animals otter": "otter",
        '"shallow river"': "heron",
        "“river shallow”": "",
        '"wet animals"': "otter",
        "river -otter": "heron reiher",
        'river -"shallow river"': "otter reiher",
        "proxy -mod_proxy": "mod",
        "-river": "mod proxy",
        "otter OR reiher": "otter reiher",
        '(otter OR "der reiher") heron': "otter",
        "site:zoo.test": "otter reiher",
        "SITE:WWW.Zoo.test river": "otter",
        "site:https://zoo.test/": "otter reiher",
        "site:127.0.0.1": "proxy",
        "site:0.1": "",
        "river -site:zoo.test": "heron",
        "site:example.org OR site:notzoo.test": "heron mod",
        "lang:DE": "reiher",
        "river language:en": "heron otter",
        "river language:en-US": "heron otter",
        "river lang:EN_gb": "heron otter",
        'category:"wild life"': "reiher",
    }
    assert {query: birds.found(query) for query in expected} == expected


def test_filters_by_argument_narrow_those_in_the_query(birds):
    assert birds.found("river", site="Zoo.test", language="en") == "otter"
    assert birds.found("", category="science") == "heron"
    assert birds.found("lang:de", language="en") == ""


def test_what_is_malformed_is_read_as_plain_words(birds):
    expected = {
        '"river shallow': "heron",
        "(heron (shallow": "heron",
        "load OR": "proxy",
        "OR load": "proxy",
        "heron OR": "",
        "--force c++": "proxy",
        "Set-up: a - guide": "proxy",
        "title:waders": "",
        "her*": "",
        'c++ "unclosed OR (': "",
        "heron\0\ud800shallow": "heron",
        "heron " * 2000: "heron otter",
        "": "",
        '"" - () ?!': "",
    }
    assert {query: birds.found(query) for query in expected} == expected


def test_no_query_raises(birds):
    pieces = [*'"-():*\\ \0\ud800\u0301\u00ad\u0e33\uff9e信息éİß½', " OR ", " AND ", "site:", "lang:", "heron", "river"]
    rng = random.Random(0)
    queries = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(400)]
    for query in [*queries, "x" * 10_000, "信息" * 5000, " OR ".join(map(str, range(2000)))]:
        results = birds.index.search(query)
        assert len(results.hits) == results.total
        assert birds.found("heron", site=f"?{query}") == ""


def test_a_phrase_does_not_span_two_anchors(shelf):
    shelf.add(shelf.page("a", anchors=["annual report", "card games"]))
    assert (shelf.found("reports card"), shelf.found('"report card"')) == ("a", "")


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [
        ("en", "Glaciers retreated", "retreating glacier"),
        ("de", "Die Häuser der Straße", "haus strasse"),
        ("fr", "Les cafés générés", "cafe générer"),
        ("es", "información", "informaciones"),
        ("ru", "Новые книги", "книга"),
        ("tr", "İSTANBUL kitapları", "istanbul kitap"),
        ("el", "ΟΔΌΣ", "οδος"),
        ("ar", "الكِتَاب", "كتاب"),
        ("pl", "Łódź", "lodz"),
        ("", "Boiling kettles", "boil kettle"),
        ("jv", "Boiling kettles", "boil kettle"),
        ("hi", "हिन्दी भाषा", "हिन्दी"),
        ("", "re\u0301sume\u0301 hy\u00adphen ﬁne ＡＢＣ", "résumé hyphen fine abc"),
    ],
)
def test_other_forms_of_a_word_are_found_and_marked(shelf, language, text, query):
    shelf.add(shelf.page("a", text, language=language), other="Nothing alike")
    (hit,) = shelf.index.search(query).hits
    assert (hit.url, len(hit.highlights)) == (shelf.url("a"), len(query.split()))


def test_stemming_follows_the_page_and_quotes_turn_it_off(shelf):
    shelf.add(shelf.page("finnish", "running", language="fi"), english="running")
    assert (shelf.found("runs"), shelf.found('"runs"'), shelf.found("running")) == ("english", "", "english finnish")


def test_a_form_counts_only_on_pages_in_its_language(shelf):
    shelf.add(shelf.page("german", "mod", language="de"), english="mod")
    assert shelf.found("mode") == "german"


def test_an_accented_word_lends_no_stem_to_the_english_word_that_it_looks_like(shelf):
    shelf.add(shelf.page("vietnamese", "máy tính", language="vi"), english="It may rain.", plural="Such clichés.")
    assert (shelf.found("mai"), shelf.found("máy"), shelf.found("cliché")) == ("", "english vietnamese", "plural")


@pytest.mark.parametrize("language", STEMMED)
def test_every_character_can_be_stemmed(language):
    words = Analysis(" ".join(chr(code) * 2 for code in range(0x3000))).words()
    assert {word for _, word in stemmed(words, language)} >= {"aa", "ωω", "жж"}


def test_unspaced_scripts(shelf):
    texts = {
        "whole": "提高信息管理系统的效率",
        "apart": "管理，信息，息管",
        "mixed": "请看第3章用Python写",
        "ko": "서울에서",
    }
    shelf.add(*(shelf.page(name, text, language="") for name, text in texts.items()))
    expected = {
        "信息管理": "whole",
        "信息 管理": "apart whole",
        "率": "whole",
        "息": "apart whole",
        '"第3章"': "mixed",
        "python": "mixed",
        "서울": "ko",
        "信息 -系统": "apart",
    }
    assert {query: shelf.found(query) for query in expected} == expected
