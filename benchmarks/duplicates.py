"""Are the pages marked as copies really copies, are planted copies found, and does the look-up stay narrow?

Run `crawl-ops export NAME pages -o PAGES.jsonl`, then `python -m benchmarks.duplicates PAGES.jsonl`. The pages arrive
in the order of the file. The full run needs about 4 GB of temporary disk space.
"""

import argparse
import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, timedelta
from pathlib import Path

import msgspec

from benchmarks.dedup_steps import dedup_round
from benchmarks.shared_texts import KINDS, Page, planted_pages
from crawl_ops.duplicates.signature import MINHASH_SIZE, sign
from crawl_ops.storage.records.duplicates import Arrival, Signature
from crawl_ops.storage.tables.sqlite import SqliteTables

_ROUND_SIZE = 100_000
_TEMPLATES, _TEMPLATE_SHARE = 20, 0.6
"""Every other generated page takes that share of its shingles from a template: a Jaccard of 0.43 with its siblings."""
_TEXTS_OF_A_KIND = 20
_EDITS = "date line added", "date line replaced", "advert added", "advert replaced"
_DATE_LINES = (
    "Last updated {day:%d %B %Y}",
    "Published on {day:%A, %d %B %Y} at {hour}:{minute:02}",
    "This page was generated on {day:%Y-%m-%d} at {hour}:{minute:02} UTC",
)
_SLOGANS = (
    "Save forty percent on winter boots this weekend only.",
    "Compare car insurance quotes in minutes.",
    "Fresh meal kits, delivered to your door every week.",
    "Learn a language in ten minutes a day.",
    "Book early and fly south for less.",
    "Try our mattress for a hundred nights.",
    "Switch your broadband and get three months free.",
    "Open a savings account with no monthly fee.",
    "Upgrade your kitchen before the holidays arrive.",
    "Join thousands of runners who train smarter.",
    "Stream new films without a contract.",
    "Protect every password with one simple app.",
)


class Corpus:
    """Takes pages round by round, as a crawl does."""

    def __init__(self, tables: SqliteTables) -> None:
        self._tables, self._round = tables, 0
        self.duplicate_of: dict[str, str] = {}

    def add(self, arrivals: Sequence[Arrival]) -> float:
        """Returns the candidates for each page."""
        self._round += 1
        resolution = dedup_round(self._tables, self._round, arrivals)
        self.duplicate_of.update(resolution.duplicate_of)
        return resolution.candidates / len(arrivals)

    def original(self, url: str) -> str:
        return self.duplicate_of.get(url) or url


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.duplicates", description=__doc__)
    parser.add_argument("pages", type=Path, help="JSON Lines with url, title, text and headings")
    parser.add_argument("--stored", type=int, default=2_000_000, help="generated signatures (default: 2,000,000)")
    options = parser.parse_args()
    try:
        pages = msgspec.json.Decoder(Page).decode_lines(options.pages.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        parser.error(f"{options.pages}: {error}")
    if not any(len(page.text.split()) >= 200 for page in pages):
        parser.error(f"{options.pages} has no page of 200 words")

    started = time.process_time()
    arrivals = _signed(pages)
    each, length = (time.process_time() - started) / len(pages), sum(len(page.text) for page in pages) / len(pages)
    print(f"{len(pages):,} pages of {length:,.0f} characters on average, signed in {each * 1000:.2f} ms of CPU each")
    precision, recall = _precision(pages, arrivals), _recall(pages)
    precision_of_subjects, recall_of_subjects = _subjects(pages)
    met = [min(precision, precision_of_subjects) >= 0.999, min(recall, recall_of_subjects) >= 0.99]
    met.append(_candidates(arrivals, options.stored) < 50)
    sys.exit(None if all(met) else "A target was missed: precision 0.999, recall 0.99, under 50 candidates.")


def _precision(pages: list[Page], arrivals: list[Arrival]) -> float:
    with _corpus() as corpus:
        corpus.add(arrivals)
    texts = {page.url: page.text for page in pages}
    pairs = [(texts[url], texts[original]) for url, original in corpus.duplicate_of.items()]
    print(f"\n{len(pairs):,} marked as copies, {sum(one == other for one, other in pairs):,} with identical text")
    precisions = []
    for size in (3, 5):
        false = sum(_jaccard(one, other, size) < 0.5 for one, other in pairs)
        precisions.append(1 - false / max(1, len(pairs)))
        print(f"  precision {precisions[-1]:.4f} by shingles of {size} words: {false} pairs have a Jaccard under 0.5")
    return min(precisions)


def _recall(pages: list[Page]) -> float:
    """Each page of 200 words gets a copy on another host, a round later. It is found if the two share an original."""
    rng = random.Random(0)
    sources, planted = [], []
    copies: list[Page] = []
    for page in pages:
        if (length := len(page.text.split())) >= 200:
            edit, lines = rng.choice(_EDITS), page.text.split("\n")
            make, place = _advert if "advert" in edit else _date_line, rng.randint(0, len(lines))
            texts = ["\n".join([*lines[:place], make(rng), *lines[place:]]) for _ in range(2)]
            copies.append(Page(f"https://mirror.example/{len(copies)}", page.title, texts[0], page.headings))
            planted.append((page.url, copies[-1].url, edit, length))
            page = Page(page.url, page.title, texts[1], page.headings) if "replaced" in edit else page
        sources.append(page)
    with _corpus() as corpus:
        corpus.add(_signed(sources))
        corpus.add(_signed(copies, start=len(sources)))
    found = [(corpus.original(url) == corpus.original(copy), edit, length) for url, copy, edit, length in planted]
    recall = sum(hit for hit, _, _ in found) / len(found)
    print(f"\nRecall {recall:.4f} on {len(found):,} planted copies")
    for kind in _EDITS:
        hits = [hit for hit, edit, _ in found if edit == kind]
        short = [hit for hit, edit, length in found if edit == kind and length < 300]
        print(f"  {kind}: {sum(hits)} of {len(hits)}; under 300 words, {sum(short)} of {len(short)}")
    return recall


def _subjects(pages: list[Page]) -> tuple[float, float]:
    """Real texts are each shared by many subjects, and each of those has copies. Returns precision and recall."""
    rng = random.Random(0)
    texts = sorted({page.text for page in pages if 200 <= len(page.text.split()) <= 2000})
    marked = false = wanted = 0
    print("\nPages that share a text")
    for kind in KINDS:
        found = wrong = copies = subjects = 0
        for text in rng.sample(texts, min(len(texts), _TEXTS_OF_A_KIND)):
            planted = list(planted_pages(kind, text, rng))
            subject = {page.url: number for number, page in planted}
            with _corpus() as corpus:
                corpus.add(_signed([page for _, page in planted]))
            found += len(corpus.duplicate_of)
            wrong += sum(subject[url] != subject[original] for url, original in corpus.duplicate_of.items())
            subjects += len(set(subject.values()))
            copies += len(subject) - len(set(subject.values()))
        print(f"  {kind}: {subjects:,} subjects; {found - wrong:,} of {copies:,} copies found, {wrong:,} false")
        marked, false, wanted = marked + found, false + wrong, wanted + copies
    precision, recall = 1 - false / max(1, marked), (marked - false) / max(1, wanted)
    print(f"  precision {precision:.4f}, recall {recall:.4f} on {wanted:,} copies")
    return precision, recall


def _candidates(arrivals: list[Arrival], stored: int) -> float:
    rng = random.Random(0)
    templates = [rng.randbytes(MINHASH_SIZE) for _ in range(_TEMPLATES)]
    with _corpus() as corpus:
        for start in range(0, stored, _ROUND_SIZE):
            corpus.add(_generated(rng, templates, range(start, min(stored, start + _ROUND_SIZE))))
        probes = _generated(rng, templates, range(stored, stored + _ROUND_SIZE))
        started = time.process_time()
        generated = corpus.add(probes)
        seconds, false = time.process_time() - started, len(corpus.duplicate_of)
        real = corpus.add(arrivals)
    urls = {page.url for page in arrivals}
    crossed = sum((url in urls) != (original in urls) for url, original in corpus.duplicate_of.items() if original)
    print(f"\nWith {stored:,} generated signatures stored, half of them sharing one of {_TEMPLATES} templates")
    print(f"  {len(probes):,} more: {generated:.1f} candidates each, {seconds:.0f} s of CPU to resolve and store")
    print(f"  the real pages: {real:.1f} candidates each")
    print(f"  false matches: {false} among all generated pages, {crossed} between real and generated ones")
    return max(generated, real)


def _generated(rng: random.Random, templates: list[bytes], numbers: range) -> list[Arrival]:
    """A template's pages have the same SimHash, which is the worst case: the MinHash alone must tell them apart."""
    arrivals = []
    for number in numbers:
        simhash, minhash = rng.getrandbits(64), rng.randbytes(MINHASH_SIZE)
        if number % 2:
            template = rng.choice(templates)
            simhash = int.from_bytes(template[:8])
            minhash = bytes(pair[rng.random() < _TEMPLATE_SHARE] for pair in zip(minhash, template, strict=True))
        url = f"https://site-{number % 1000}.example/page/{number}"
        arrivals.append(Arrival(url, Signature(rng.randbytes(16), simhash, minhash), "", number))
    return arrivals


def _signed(pages: list[Page], start: int = 0) -> list[Arrival]:
    return [
        Arrival(page.url, sign(page.title, page.text, page.headings), "", at) for at, page in enumerate(pages, start)
    ]


def _jaccard(one: str, other: str, size: int) -> float:
    """Exact, on the whole texts, and with none of the signature's code. A Han or kana character counts as a word."""
    sets = []
    for text in (one, other):
        tokens = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.lower())
        sets.append({tuple(tokens[at : at + size]) for at in range(max(1, len(tokens) - size + 1))})
    return len(sets[0] & sets[1]) / len(sets[0] | sets[1])


def _date_line(rng: random.Random) -> str:
    day = date(2020, 1, 1) + timedelta(rng.randrange(2000))
    return rng.choice(_DATE_LINES).format(day=day, hour=rng.randrange(24), minute=rng.randrange(60))


def _advert(rng: random.Random) -> str:
    return " ".join(" ".join(rng.sample(_SLOGANS, 6)).split()[: rng.randint(15, 35)])


@contextmanager
def _corpus() -> Iterator[Corpus]:
    with tempfile.TemporaryDirectory() as folder, closing(SqliteTables(Path(folder, "tables.db"))) as tables:
        tables.create()
        yield Corpus(tables)


if __name__ == "__main__":
    main()
