import random

import msgspec
import pytest

from benchmarks.dedup_steps import dedup_round
from benchmarks.shared_texts import KINDS, planted_pages
from crawl_ops.duplicates.signature import sign
from crawl_ops.storage.records.duplicates import Arrival, Signature
from crawl_ops.storage.tables.sqlite import SqliteTables
from support.sites import prose

TEXT = prose("shared", 300)
HERE, NEXT_DOOR, ELSEWHERE = "https://a.test/en/1", "https://a.test/en/2", "https://b.test/1"


@pytest.fixture
def tables(tmp_path):
    tables = SqliteTables(tmp_path / "tables.db")
    tables.create()
    yield tables
    tables.close()


def signed(title, heading="", line=""):
    return sign(title, f"{heading}\n\n{line}\n\n{TEXT}", [heading] if heading else [])


def copies(tables, signatures):
    arrivals = [Arrival(url, signature, "", at) for at, (url, signature) in enumerate(signatures.items())]
    return dedup_round(tables, 1, arrivals, parts=2).duplicate_of


@pytest.mark.parametrize("url", [NEXT_DOOR, ELSEWHERE])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Mirror"], ["Lamp"]),
        (["Phone 15 | Shop", "Phone 15"], ["Phone 15 Pro | Shop", "Phone 15 Pro"]),
        (["Shop", "Bolt M6"], ["Shop", "Bolt M8"]),
        (["Acme 3.1.2 release notes"], ["Acme 3.2.1 release notes"]),
        (["Release notes", "Release notes", "Version 3.1"], ["Release notes", "Release notes", "Version 3.2"]),
        (["Trains from Leeds to York"], ["Trains from York to Leeds"]),
        (["Nurse - York - Jobs", "Nurse", "In York"], ["Nurse - New York - Jobs", "Nurse", "In New York"]),
        (["Nurse", "Nurse", "Location\tBath"], ["Nurse", "Nurse", "Location\tHull"]),
        (["北京招聘护士"], ["上海招聘护士"]),
    ],
)
def test_pages_about_different_things_are_not_copies(tables, one, other, url):
    assert copies(tables, {HERE: signed(*one), url: signed(*other)}) == {}


STORY = "Council approves the new bridge"


@pytest.mark.parametrize(
    ("url", "other"),
    [
        (NEXT_DOOR, [f"Print: {STORY}"]),
        (NEXT_DOOR, [f"{STORY} (printer-friendly version)", f"{STORY} (printer-friendly version)"]),
        (NEXT_DOOR, [f"{STORY} - Print | The Post"]),
        (NEXT_DOOR, ["Print view", STORY]),
        (NEXT_DOOR, [f"{STORY} | Transport | The Post", STORY, "1,204 views"]),
        ("https://a.test/de-DE/1", ["Rat billigt Brücke | The Post", "Rat billigt Brücke"]),
        (ELSEWHERE, [f"{STORY} - Herald"]),
        (ELSEWHERE, [f"Herald | {STORY}"]),
        (ELSEWHERE, [f"{STORY} - Herald", f"{STORY} - Herald"]),
        (ELSEWHERE, [f"Exclusive: {STORY} - Herald", f"Exclusive: {STORY}", "By Herald staff"]),
        (ELSEWHERE, ["River crossing gets green light - Herald", "River crossing gets green light"]),
        (ELSEWHERE, [""]),
    ],
)
def test_a_print_view_a_mirror_and_a_syndicated_story_are_copies(tables, url, other):
    original = signed(f"{STORY} | The Post", STORY, "By staff of The Post")
    assert copies(tables, {HERE: original, url: signed(*other)}) == {url: HERE}


@pytest.mark.parametrize("kind", KINDS)
def test_each_of_many_pages_with_one_text_gets_its_own_copies(tables, kind):
    planted = list(planted_pages(kind, TEXT, random.Random(0)))
    found = copies(tables, {page.url: sign(page.title, page.text, page.headings) for _, page in planted})
    originals = {page.url: f"https://acme.example/{number}" for number, page in planted}
    assert found == {url: original for url, original in originals.items() if url != original}


@pytest.mark.parametrize("together", [True, False], ids=["one round", "a round each"])
def test_the_mirror_of_a_renamed_copy_joins_its_family(tables, together):
    danish = "https://a.test/da-DK/1"
    pages = {HERE: signed("Chapter 8"), danish: signed("Kapitel 8"), ELSEWHERE: signed("Kapitel 8", line="Mirrored")}
    arrivals, found = [Arrival(url, signature, "", at) for at, (url, signature) in enumerate(pages.items())], {}
    for version, some in enumerate([arrivals] if together else zip(arrivals), 1):
        found |= dedup_round(tables, version, some).duplicate_of
    assert found == {danish: HERE, ELSEWHERE: HERE}
    for version, url in enumerate([HERE, ELSEWHERE, danish], 5):
        dedup_round(tables, version, (), [url])
    assert list(tables.scan("bands")) == []


@pytest.mark.parametrize("seed", range(5))
def test_renamed_copies_leave_nothing_behind_after_any_history(tables, seed):
    rng, found = random.Random(seed), {}
    urls = [f"https://{host}.test/{folder}/1" for host in "ab" for folder in ("en", "da-DK", "nb-NO", "shop")]
    versions = [signed(name, line=line) for name in ("Chapter 8", "Kapitel 8", "") for line in ("", "Mirrored")]
    for version in range(1, 40):
        gone = rng.sample(urls, rng.randrange(3))
        arrivals = [Arrival(url, rng.choice(versions), rng.choice(["", *urls]), version) for url in rng.sample(urls, 3)]
        resolution = dedup_round(tables, version, arrivals, gone)
        found = {url: now for url, now in (found | resolution.duplicate_of).items() if now and url not in gone}
        assert found.keys().isdisjoint(found.values())
    dedup_round(tables, 40, (), urls)
    assert list(tables.scan("bands")) == []


def test_a_signature_of_format_1_is_compared_by_its_text(tables):
    stored = msgspec.msgpack.encode(msgspec.structs.astuple(signed(STORY))[:3])
    old = msgspec.msgpack.decode(stored, type=Signature)
    assert copies(tables, {HERE: old, ELSEWHERE: signed(f"{STORY} - Herald", STORY)}) == {ELSEWHERE: HERE}


def test_a_copy_that_takes_another_subject_is_a_copy_no_more(tables):
    arrivals = [Arrival(url, signed("Bolt M6"), "", at) for at, url in enumerate([HERE, NEXT_DOOR])]
    assert dedup_round(tables, 1, arrivals).duplicate_of == {NEXT_DOOR: HERE}
    assert dedup_round(tables, 2, [Arrival(HERE, signed("Bolt M8"), "", 2)]).duplicate_of == {NEXT_DOOR: ""}
