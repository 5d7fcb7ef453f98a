"""Reads the dates that a page shows its readers beside its headline."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from crawl_ops.content.dates import YEAR, find_date, first_date
from crawl_ops.content.html.elements import HEADING, ByTag, Node, attribute
from crawl_ops.words import words

_UPDATED = re.compile(
    r"updat|modifi|revis|review|edited|aktuali|geändert|à jour|actuali|atuali|aggiorna|bijgewerkt|uppdater|opdater"
    r"|güncel|обновл|оновл|更新|수정",
    re.IGNORECASE,
)
_PUBLISHED = re.compile(
    r"publi|posted|written|created|veröffentlicht|erstellt|pubblica|geplaatst|yay.nlan|опублик|发布|發布|公開|投稿|입력",
    re.IGNORECASE,
)
_OTHER_DAY = re.compile(
    r"\b(?:until|till|from|since|before|after|deadline|due|expires?|ends?|starts?|begins?|when|born|died|valid|today"
    r"|deliver\w*|ships?|arrives?|event|effective|retrieved|accessed|joined|bis|ab|jusqu\w*|hasta|desde)\b\W*(?:\w+\W*){,2}$",
    re.IGNORECASE,
)
_OF_ANOTHER = re.compile(r"(?<![a-z])(?<!has-)(?<!with-)(?:related|recent|recommended|comment|Comment|Review)(?![a-z])")
_NO_TEXT = frozenset(("script", "style", "svg", "template", "noscript", "pre", "code", "nav", "select", "figcaption"))
_MARGINS = frozenset(("footer", "sidebar"))
_LONGEST_LINE = 120
_MOST_WORDS_BEFORE, _MOST_WORDS_IN_LINE = 6, 25
_LINES_BEFORE, _LINES_AFTER = 6, 40
_PROSE_AFTER = 700
"""The most characters of prose, such as a summary, that stand between a headline and its byline."""
_MOST_STEPS, _MOST_STEPS_IN_ARTICLE = 800, 6000
_MOST_HEADINGS = 100
_MOST_DATES = 20
_NEAR = 6
_INLINE = frozenset(("a", "b", "em", "font", "i", "small", "span", "strong", "time"))


class Byline(NamedTuple):
    """The dates in a byline, as ISO 8601 in UTC. One that it lacks is empty."""

    published: str = ""
    modified: str = ""


class _Shown(NamedTuple):
    date: str
    label: str
    element: Node

    @property
    def is_update(self) -> bool:
        return bool(_UPDATED.search(self.label))


def read_byline(elements: ByTag, title: str, locale: str, is_article: bool) -> Byline:
    """Returns the dates that stand on short lines just after the page's headline, or else just before it.

    On a page that calls itself an article, a line farther down counts too if it says what its date is. On any other,
    several dates that are set alike are those of a listing's entries.
    """
    headline = _headline(elements[HEADING], title)
    if headline is None:
        return Byline()
    shown = list(_shown_dates(_lines_after(headline), locale))
    if not is_article and _is_series(shown):
        return Byline()
    if all(each.is_update for each in shown):
        shown += _shown_dates(list(islice(_lines(headline, forwards=False), _LINES_BEFORE))[::-1], locale)
    if not shown and (is_article or len(elements["article"]) == 1):
        farther = _shown_dates(_lines(headline, forwards=True, steps=_MOST_STEPS_IN_ARTICLE), locale)
        shown = [each for each in farther if each.is_update or _PUBLISHED.search(each.label)]
    modified = next((each.date for each in shown if each.is_update), "")
    dates = (each.date for each in shown if not each.is_update and each.date <= (modified or each.date))
    return Byline(next(dates, ""), modified)


def is_of_another(element: Node) -> bool:
    """Whether an element is in a sidebar, a comment or a teaser, so that a date in it is not the page's own."""
    around: Node | None = element
    for _ in range(_NEAR):
        if around is None or around.tag in ("body", "main"):
            break
        if around.tag in ("aside", "nav") or _OF_ANOTHER.search(
            f"{attribute(around, 'class')} {attribute(around, 'itemtype')}"
        ):
            return True
        around = around.parent
    return False


def _headline(headings: list[Node], title: str) -> Node | None:
    """Returns the heading that has most of the title in it, or else the first `h1` or `h2`."""
    title = " ".join(title.casefold().split())
    likely = [heading for heading in headings[:_MOST_HEADINGS] if heading.tag == "h1"][:4]
    likely += [heading for heading in headings[:_MOST_HEADINGS] if heading.tag == "h2"][:4]
    likely += [heading for heading in headings[:3] if heading.tag == "h3"]
    texts = [(" ".join(heading.text().casefold().split()), heading) for heading in likely]
    named = [(text, heading) for text, heading in texts if text in title and 3 * len(text) > len(title)]
    if named:
        return max(named, key=lambda pair: (len(pair[0]), pair[1].tag == "h1"))[1]
    return next((heading for text, heading in texts if text and heading.tag != "h3"), None)


def _lines(start: Node, forwards: bool, steps: int = _MOST_STEPS, until: str = "") -> Iterator[tuple[str, Node]]:
    """Yields each text after an element, or before it, nearest first and with its node, up to the tag `until`."""
    node, is_done = start, True
    for _ in range(steps):
        step = None if is_done else node.first_child if forwards else node.last_child
        step = step or (node.next if forwards else node.prev)
        if step is None:
            if (step := node.parent) is None or step.tag == "body":
                return
            is_done = True
        elif (text := step.text_content) is not None:
            is_done = True
            if text := text.strip():
                yield text, step
        elif (tag := step.tag) == until:
            return
        else:
            is_done = tag in _NO_TEXT
        node = step


def _lines_after(headline: Node) -> Iterator[tuple[str, Node]]:
    prose = 0
    for text, node in islice(_lines(headline, forwards=True, until="pre"), _LINES_AFTER):
        yield text, node
        prose += len(text) if len(text) > 40 else 0
        if prose > _PROSE_AFTER:
            return


def _shown_dates(lines: Iterable[tuple[str, Node]], locale: str) -> Iterator[_Shown]:
    previous, dates = "", 0
    for text, node in lines:
        if len(text) <= _LONGEST_LINE and YEAR.search(text) and (element := node.parent):
            for date, label in _labelled_dates(" ".join(text.split()), element, locale):
                if (dates := dates + 1) > _MOST_DATES:
                    return
                if not any(map(str.isalpha, label)) and len(previous) < 25 and not YEAR.search(previous):
                    label = previous
                if not (_OTHER_DAY.search(label) or is_of_another(element) or _is_in_prose_or_margin(element)):
                    yield _Shown(date, label, element)
        if text[0].isalnum() or any(map(str.isalnum, text)):
            previous = text


def _is_series(shown: list[_Shown]) -> bool:
    settings = {
        each.date: (each.element.tag, attribute(each.element, "class"), each.label.endswith(":"))
        for each in shown
        if not each.is_update
    }
    return len(set(settings.values())) < len(settings)


def _is_in_prose_or_margin(element: Node) -> bool:
    """A sentence may mention any day, and the date in a site's footer or sidebar is that of its last build."""
    around = [element]
    while len(around) < _NEAR and around[-1].tag != "body" and (parent := around[-1].parent):
        around.append(parent)
    block = next((each for each in around if each.tag not in _INLINE), element)
    if (
        block.tag in ("p", "li", "dd", "td")
        and element.tag != "time"
        and len(block.text().split()) > _MOST_WORDS_IN_LINE
    ):
        return True
    is_margin = any(
        _MARGINS.intersection((each.tag, attribute(each, "id"), attribute(each, "class"))) for each in around
    )
    return is_margin and not any(each.tag == "article" for each in around)


def _labelled_dates(line: str, parent: Node, locale: str) -> Iterator[tuple[str, str]]:
    """Yields each date of a line with the words before it, unless the line is a sentence that mentions a date."""
    if line.endswith(".") and line.count(" ") > 8 and not _PUBLISHED.search(line):
        return
    found = find_date(line, locale)
    if parent.tag == "time" and (exact := first_date([attribute(parent, "datetime")], locale)):
        yield exact, found.before if found else ""
        return
    while found:
        if len(words(found.before)) > _MOST_WORDS_BEFORE and not _PUBLISHED.search(found.before):
            return
        if not found.before.endswith("("):
            yield found.date, found.before
        found = find_date(found.after, locale)
