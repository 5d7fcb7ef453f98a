"""Reads a typed query. Whatever is not a well-formed operator is a plain word, or punctuation."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from crawl_ops.search.schema import encodable
from crawl_ops.search.terms import is_unspaced, runs
from crawl_ops.web.urls import InvalidUrl, host_of, normalize

MAX_QUERY = 2000
"""The most characters of a query that are read."""

_WORDS_IN_A_SENTENCE = 4
_COMPARED = 10
_TOKEN = re.compile(
    r"""(?P<minus>(?<!\S)-(?=[\w"]))?
        (?: (?P<name>site|language|lang|category):(?:"(?P<quoted_value>[^"]+)"|(?P<value>[^\s"()]+))
          | "(?P<phrase>[^"]*)"
          | (?P<plain>[^\s"()]+) )""",
    re.VERBOSE | re.IGNORECASE,
)
_CURLY_QUOTES = str.maketrans("“”„«»", '"""""')


@dataclass(frozen=True)
class Words:
    """What was typed with no space in it, such as `mod_proxy`, or between quotes."""

    runs: tuple[str, ...]
    quoted: bool = False


@dataclass(frozen=True)
class Filter:
    """A condition on the site, language or category, such as `site:example.org`."""

    name: str
    value: str


Condition = Words | Filter


@dataclass
class ParsedQuery:
    """The conditions that a page must meet, and those that it must not. It is false if there are none."""

    required: list[list[Condition]] = field(default_factory=list)
    """A page meets at least one condition of each list."""
    excluded: list[Condition] = field(default_factory=list)

    @property
    def wanted(self) -> list[Words]:
        """The words and phrases that are searched for, without filters and exclusions."""
        return [each for choices in self.required for each in choices if isinstance(each, Words)]

    def __bool__(self) -> bool:
        return bool(self.required or self.excluded)


def parse(text: str, *, site: str = "", language: str = "", category: str = "") -> ParsedQuery:
    """Parses a query, which never fails. `site`, `language` and `category` are added as required filters."""
    if len(text) > MAX_QUERY:
        text = text[: MAX_QUERY + 1].rsplit(" ", 1)[0]
    tokens = _TOKEN.finditer(encodable(text).translate(_CURLY_QUOTES))
    found = [(token, condition) for token in tokens if (condition := _condition(token))]
    query, operator = ParsedQuery(), ""
    for at, (token, condition) in enumerate(found):
        between = not operator and 0 < at < len(found) - 1
        if between and token[0] == "AND":
            operator = "AND"
        elif between and token[0] == "OR" and not (found[at - 1][0]["minus"] or found[at + 1][0]["minus"]):
            operator = "OR"
        else:
            if token["minus"]:
                query.excluded.append(condition)
            elif operator == "OR":
                query.required[-1].append(condition)
            else:
                query.required.append([condition])
            operator = ""
    given = {"site": site, "language": language, "category": category}
    query.required += [[_filter(name, value)] for name, value in given.items() if value.strip()]
    return query


def as_meant(query: str, best_texts: Callable[[list[str], int], Iterable[str]]) -> str:
    """Returns a query as plain words if a page has it letter for letter, since its `-f` or `OR` is then no operator.

    `best_texts` gives the texts of so many of the pages that have some words side by side.
    """
    words = runs(encodable(query[:MAX_QUERY]))
    has_operators = words != [run for each in parse(query).wanted for run in each.runs]
    if not (has_operators and is_sentence(words)):
        return query
    is_copied = any(" ".join(query.split()) in " ".join(text.split()) for text in best_texts(words, _COMPARED))
    return " ".join(words) if is_copied else query


def is_sentence(words: Iterable[str]) -> bool:
    """Says whether these runs are so many that a page which has them side by side is likely the one that is sought."""
    return sum(len(run) / 2 if is_unspaced(run) else 1 for run in words) >= _WORDS_IN_A_SENTENCE


def _condition(token: re.Match[str]) -> Condition | None:
    if token["name"]:
        return _filter(token["name"].casefold(), token["quoted_value"] or token["value"])
    found = tuple(runs(token["phrase"] or token["plain"] or ""))
    return Words(found, quoted=bool(token["phrase"])) if found else None


def _filter(name: str, value: str) -> Filter:
    value = encodable(value).strip()
    return Filter("language" if name == "lang" else name, _host(value) if name == "site" else value)


def _host(site: str) -> str:
    try:
        return host_of(normalize(site if "://" in site else f"http://{site.lstrip('*.')}"))
    except InvalidUrl:
        return site
