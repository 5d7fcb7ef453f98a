"""A dictionary from each stem to the forms of it that pages have. It is a second, small Tantivy index.

Pages are indexed by their words as written, and a query asks for every form of its own words. So Tantivy stems a word
once for thousands of pages, where stemming each page would cost more than all the rest of indexing it.

A form stays when its last page goes, and then finds nothing.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import tantivy
from more_itertools import chunked

from crawl_ops.search.terms import stem, stemmed, unaccented

SCHEMA = tantivy.SchemaBuilder().add_text_field("forms", tokenizer_name="whitespace", index_option="basic").build()
"""Each term is a language, a stem and a form, such as `de:haus:hauser`. Most words are their own stem, and
need no term."""
_WORDS_IN_A_DOCUMENT = 5000


class Vocabulary:
    """The distinct words of some pages, by the language in which they are stemmed."""

    def __init__(self) -> None:
        self._words: defaultdict[str, set[bytes]] = defaultdict(set)

    def add(self, words: Iterable[bytes], language: str) -> int:
        """Adds words, and returns how many of them are new."""
        known = self._words[language]
        before = len(known)
        known.update(words)
        return len(known) - before

    def drain(self) -> Iterator[tantivy.Document]:
        """Yields the dictionary's documents for the words, and forgets them."""
        while self._words:
            language, words = self._words.popitem()
            for some in chunked(words, _WORDS_IN_A_DOCUMENT):
                others = (pair for pair in stemmed(some, language) if pair[0] != f"{language}:{pair[1]}")
                yield tantivy.Document(forms=" ".join(f"{found}:{unaccented(word)}" for found, word in others))


def forms_of(dictionary: tantivy.Searcher, run: str, language: str) -> list[str]:
    """Returns the terms that pages in a language may have for words with the same stem as `run`."""
    if not (found := stem(run, language)):
        return []
    forms = [term.rpartition(":")[2] for term, _ in dictionary.terms_with_prefix("forms", f"{found}:")]
    bare = found.partition(":")[2]
    return [*forms, bare] if bare not in forms and stem(bare, language) == found else forms
