"""Turns a parsed query into the Lucene query that OpenSearch and Solr both run.

It is a tree in which typed text is only ever a value, so that neither server reads any of it as its own syntax.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from crawl_ops.errors import InputError
from crawl_ops.search.schema import filter_term
from crawl_ops.search.syntax import Condition, Filter, ParsedQuery, is_sentence
from crawl_ops.sinks.systems.search_fields import STEMMERS

_WEIGHTS = {"title": 2.0, "text": 1.0}
_OTHER_FORM = 0.6
"""What any form of a word adds to the one that was typed."""
_SIDE_BY_SIDE = 0.5
"""What is added for words that a page has in the order typed."""
_SENTENCE = 60.0
"""Multiplies that for a sentence, so that the page which has it beats those that have its words all over."""
_MOST_CLAUSES = 1020
"""The servers take 1,024, and a few choose the crawl's rows."""


@dataclass(frozen=True)
class Term:
    """Matches a field that has exactly this value. It adds nothing to the score."""

    field: str
    value: str


@dataclass(frozen=True)
class Phrase:
    """Matches a field that has these words side by side, once the server has analysed them."""

    field: str
    text: str
    boost: float


@dataclass(frozen=True)
class Bool:
    """Lucene's boolean query. With no `must`, one `should` has to match. With no clause, every row scores 1."""

    must: Sequence["Query"] = ()
    should: Sequence["Query"] = ()
    must_not: Sequence["Query"] = ()


Query = Term | Phrase | Bool


def build(query: ParsedQuery) -> Query:
    """Returns the query that finds and scores the pages, with a bonus for words in the order typed.

    The words of a long query match only as typed. Raises InputError if it is too long even so.
    """
    for stemmed in (True, False):
        if _clauses(built := _build(query, stemmed)) <= _MOST_CLAUSES:
            return built
    raise InputError("The query has more words than a search engine takes. Leave some out.")


def _build(query: ParsedQuery, stemmed: bool) -> Query:
    required = dict.fromkeys(map(tuple, query.required))
    typed = tuple(run for words in query.wanted for run in words.runs)
    sequences = dict.fromkeys([typed, *(words.runs for words in query.wanted if not words.quoted)])
    must = [Bool(should=[_met(each, stemmed) for each in choices]) for choices in required]
    return Bool(
        must=must if typed else [*must, Bool()],
        should=[
            side_by_side(runs, _SIDE_BY_SIDE * (_SENTENCE if runs == typed and is_sentence(typed) else 1))
            for runs in sequences
            if len(runs) > 1
        ],
        must_not=[_met(each, stemmed, as_phrase=True) for each in query.excluded],
    )


def side_by_side(runs: Sequence[str], boost: float = 1) -> Bool:
    """Returns a query for the pages whose title or text has these words side by side, without stemming."""
    return Bool(should=[Phrase(f"{name}.exact", " ".join(runs), boost * weight) for name, weight in _WEIGHTS.items()])


def _clauses(query: Query) -> int:
    inner = [*query.must, *query.should, *query.must_not] if isinstance(query, Bool) else []
    return sum(map(_clauses, inner)) or 1


def _met(condition: Condition, stemmed: bool, as_phrase: bool = False) -> Query:
    if isinstance(condition, Filter):
        return Term("search_filters", filter_term(condition.name, condition.value))
    if condition.quoted or (as_phrase and len(condition.runs) > 1):
        return side_by_side(condition.runs)
    return Bool(must=[_any_form(run) if stemmed else side_by_side([run]) for run in dict.fromkeys(condition.runs)])


def _any_form(run: str) -> Bool:
    fields = _WEIGHTS | {f"stems_{language}": 1.0 for language in STEMMERS}
    others = (Phrase(name, run, _OTHER_FORM * weight) for name, weight in fields.items())
    return Bool(should=[*side_by_side([run]).should, *others])
