"""Builds the Tantivy query that finds and scores the pages for a parsed query."""

import math
from collections.abc import Iterable, Sequence

from tantivy import Occur, Query, Searcher

from crawl_ops.search.forms import forms_of
from crawl_ops.search.generations import Snapshot
from crawl_ops.search.schema import SCHEMA, filter_term
from crawl_ops.search.syntax import Condition, Filter, ParsedQuery, is_sentence
from crawl_ops.search.terms import Analysis, is_unspaced, phrase_terms

_FIELD_BOOSTS = {"title": 2.0, "text": 1.0, "anchors": 1.0}
_OTHER_FORM = 0.6
"""What another form of a word is worth, beside the one that was typed."""
_SIDE_BY_SIDE = 0.5
"""What is added for words that a page has in the order typed."""
_WHOLE_TITLE = 3.0
_SENTENCE = 60.0
"""Multiplies both bonuses for a sentence. BM25 gives little for one match in a long page, and the page that has the
sentence must still beat those that have its words all over."""


def build(query: ParsedQuery, index: Snapshot) -> Query:
    """Returns the Tantivy query, with bonuses for words in the order typed and for a whole title."""
    required = dict.fromkeys(map(tuple, query.required))
    clauses = [(Occur.Must, _any(_met(each, index) for each in choices)) for choices in required]
    clauses += [(Occur.MustNot, _met(each, index, as_phrase=True)) for each in query.excluded]
    if not query.wanted:
        clauses.append((Occur.Must, Query.const_score_query(Query.all_query(), 1)))
    return Query.boolean_query(clauses + [(Occur.Should, bonus) for bonus in _bonuses(query)])


def side_by_side(runs: Sequence[str]) -> Query:
    """Returns a query for the pages whose text has these words side by side."""
    return _sequence("text", phrase_terms(runs))


def among(query: Query, ids: Iterable[int]) -> Query:
    """Restricts a query to the pages with these ids, leaving its scores as they are."""
    return _all([query, Query.const_score_query(Query.term_set_query(SCHEMA, "id", list(ids)), 0)])


def _met(condition: Condition, index: Snapshot, *, as_phrase: bool = False) -> Query:
    if isinstance(condition, Filter):
        return _filter(condition.name, condition.value)
    runs = condition.runs
    if len(runs) == 1 and is_unspaced(runs[0]):
        return _word(runs[0], index)
    if condition.quoted or (as_phrase and len(runs) > 1):
        return _phrase(runs)
    return _all(_word(run, index) for run in dict.fromkeys(runs))


def _bonuses(query: ParsedQuery) -> list[Query]:
    typed = tuple(run for words in query.wanted for run in words.runs)
    if not typed:
        return []
    sequences = dict.fromkeys([typed, *(words.runs for words in query.wanted if not words.quoted)])
    factor = _SENTENCE if is_sentence(typed) else 1
    whole_title = _term("whole_title", Analysis(" ".join(typed)).exact())
    in_order = [
        Query.boost_query(_phrase(runs), _SIDE_BY_SIDE * (factor if runs == typed else 1))
        for runs in sequences
        if len(runs) > 1
    ]
    return [Query.boost_query(whole_title, _WHOLE_TITLE * factor), *in_order]


def _phrase(runs: Sequence[str]) -> Query:
    terms = phrase_terms(runs)
    return _any(Query.boost_query(_sequence(name, terms), boost) for name, boost in _FIELD_BOOSTS.items())


def _word(run: str, index: Snapshot) -> Query:
    terms = phrase_terms([run])
    forms = [
        (form, language) for language in _languages(index.searcher) for form in forms_of(index.forms, run, language)
    ]

    def in_field(name: str) -> Query:
        if len(run) == 1 and is_unspaced(run):
            # Each character starts a pair, or ends a run and is then a term of its own.
            pairs = [term for term, _ in index.searcher.terms_with_prefix(name, run)]
            others = [*_other_forms(name, pairs, index.searcher).values()]
        else:
            queries = _other_forms(name, [form for form, _ in forms], index.searcher)
            others = [
                _all([queries[form], _filter("stemmer", language)])
                for form, language in forms
                if form in queries and form != terms[0]
            ]
        return Query.disjunction_max_query([_sequence(name, terms), *others])

    return _any(Query.boost_query(in_field(name), boost) for name, boost in _FIELD_BOOSTS.items())


def _languages(searcher: Searcher) -> list[str]:
    """Returns the languages in which the index's pages are stemmed."""
    return [term.partition(":")[2] for term, _ in searcher.terms_with_prefix("filters", filter_term("stemmer", ""))]


def _other_forms(name: str, forms: list[str], searcher: Searcher) -> dict[str, Query]:
    """A word's forms share one frequency. Otherwise a page would gain from having a rare one."""
    counts = {form: count for form in dict.fromkeys(forms) if (count := searcher.doc_freq(name, form))}
    pages = max([searcher.num_docs, *counts.values()])

    def rarity(count: int) -> float:
        return math.log((pages + 1) / (min(count, pages) + 0.5))

    shared = _OTHER_FORM * rarity(sum(counts.values()))
    return {form: Query.boost_query(_term(name, form), shared / rarity(count)) for form, count in counts.items()}


def _filter(name: str, value: str) -> Query:
    return Query.const_score_query(_term("filters", filter_term(name, value)), 0)


def _sequence(name: str, terms: list[str]) -> Query:
    return Query.phrase_query(SCHEMA, name, list(terms)) if len(terms) > 1 else _term(name, terms[0])


def _term(name: str, term: str) -> Query:
    return Query.term_query(SCHEMA, name, term, "freq")


def _any(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])
