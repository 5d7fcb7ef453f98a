"""Finds the text of a news story or a blog post, without the comments, teasers and boxes around it."""

from crawl_ops.content.blocks import Code
from crawl_ops.content.html.regions import Region

_LEAST_PROSE = 800
_MOST = 0.7
_SHORTEST_PART = 10


def story_in(page: Region) -> Region | None:
    """Returns the story, or None if the page is more of a list. It may change the regions."""
    if page.prose < max(_LEAST_PROSE, page.length / 5) or _is_a_list(page):
        return None
    _trim(page, page.prose, spare=0.4 * page.prose)
    region, before, after = page, list[Region](), list[Region]()
    while best := max(inner := region.inner, key=lambda child: child.prose, default=None):
        if best.is_text or best.prose < max(_MOST * region.prose, 0.4 * page.prose) or "body" in region.names:
            break
        if any(type(child) is Code for child in region.children):
            break
        if any(child.tag == "p" and child.prose > 100 for child in inner) and best.prose < 0.95 * region.prose:
            break
        position = inner.index(best)
        before, after = before + _own(inner[:position]), _own(inner[position + 1 :]) + after
        region = best
    if region.length < page.length / 10:
        return None
    if region.linked < region.length / 3:
        _drop_teasers(region)
    story = Region("article", {}, frozenset())
    for part in (*before, region, *after):
        story.children.append(part)
        story.count(part)
    return story


def _own(beside: list[Region]) -> list[Region]:
    """Returns those of the regions beside a story's body that belong to it: its headline, lead, tables and lists."""
    parts = []
    for region in beside:
        is_plain = region.linked <= region.length / 4
        if region.tag == "h1" or (is_plain and region.tag == "p" and region.prose):
            parts.append(region)
        elif is_plain and (region.tag in ("table", "ul", "ol", "dl", "blockquote") or _has_code(region)):
            parts += [region] if region.length > _SHORTEST_PART else []
        elif region.has("h1") or (is_plain and (region.has("table") or region.has("ul"))):
            parts += _own(region.inner)
    return parts


def _has_code(region: Region) -> bool:
    return any(type(child) is Code or (type(child) is Region and _has_code(child)) for child in region.children)


def _is_a_list(page: Region) -> bool:
    """Whether a page has several articles side by side, which hold most of its prose."""
    inner = [child for child in page.inner if "comments" not in child.names]
    articles = [child.prose for child in inner if child.tag == "article"]
    if len(articles) >= 3 and max(articles) < _MOST * page.prose:
        return sum(articles) > page.prose / 2
    return any(child.prose > _MOST * page.prose and _is_a_list(child) for child in inner)


def _trim(region: Region, prose: int, spare: float) -> float:
    """Leaves out comments, and boxes with up to `spare` of the page's `prose`. Returns what is left of that."""
    kept = []
    for child in region.children:
        if type(child) is Region and child.tag not in ("p", "td", "th", "tr"):
            region.discount(child)
            names = frozenset() if child.names & {"body", "note"} else child.names
            if "comments" in names and child.prose < prose - _LEAST_PROSE / 2:
                continue
            if ("aside" in names or child.tag == "form") and child.prose <= spare and not child.has("h1"):
                spare -= child.prose
                continue
            spare = _trim(child, prose, spare)
            region.count(child)
        kept.append(child)
    region.children = kept
    return spare


def _drop_teasers(region: Region) -> None:
    """A list of links that a heading or a colon introduces is the story's own."""
    kept, is_introduced = [], False
    for child in region.children:
        if type(child) is Region:
            is_own = is_introduced and child.tag in ("ul", "ol")
            if child.is_box and child.linked > _MOST * child.length and not is_own:
                continue
            if not child.is_text and child.tag != "table":
                _drop_teasers(child)
            last = next(reversed(list(child.paragraphs())), None) if child.tag == "p" else None
            is_introduced = child.tag in ("h2", "h3", "h4") or bool(last and last.spans[-1].text.endswith(":"))
        kept.append(child)
    region.children = kept
