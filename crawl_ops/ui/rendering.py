"""Makes responses: pages from templates that escape everything, and JSON."""

from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import msgspec
from fastapi import Request, Response

from crawl_ops import __version__
from crawl_ops.queries.status import status
from crawl_ops.queries.troubles import troubles
from crawl_ops.storage.crawl import Crawl
from crawl_ops.ui.wording import FILTERS

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("crawl_ops.ui"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(FILTERS)


class Addresses:
    """Builds links that hold under whatever path Airflow is served. Templates know it as `to`."""

    def __init__(self, request: Request) -> None:
        self._root: str = request.scope["root_path"]
        self._query = dict(request.query_params)

    def own(self, *parts: object, **query: object) -> str:
        """Returns a path within the plugin. The parts are escaped, and empty parameters are left out."""
        return _path(self._root, parts) + _query(query)

    def crawl(self, name: str, *parts: object, **query: object) -> str:
        """Returns the path of one of a crawl's pages."""
        return self.own("crawls", name, *parts, **query)

    def asset(self, name: str) -> str:
        """Returns the path of a static file, with the version, so that an upgrade bypasses the browser's cache."""
        return self.own("static", *name.split("/"), v=__version__)

    def airflow(self, *parts: object) -> str:
        """Returns a path in Airflow's own UI."""
        return _path(self._root.rpartition("/")[0], parts)

    def here(self, **changes: object) -> str:
        """Returns a link to this page, with some of its parameters changed."""
        return _query(self._query | changes) or "?"


def render(request: Request, template: str, /, **context: Any) -> str:
    """Renders a template, adding `to` and `access` to its context."""
    context |= {"to": Addresses(request), "access": getattr(request.state, "crawl_ops_access", None)}
    return _TEMPLATES.get_template(template).render(context)


def page(request: Request, template: str, status_code: int = 200, /, **context: Any) -> Response:
    """Renders a template as an HTML response."""
    html = render(request, f"{template}.html", **context)
    return Response(html.encode(errors="replace"), status_code, media_type="text/html")


def crawl_page(request: Request, crawl: Crawl, template: str, status_code: int = 200, /, **context: Any) -> Response:
    """Renders one of a crawl's pages, adding its status as `now`, and its `troubles`, `settings` and `tally`.

    A caller that has `now` and `troubles` already passes both.
    """
    if "now" not in context:
        context |= {"now": (now := status(crawl)), "troubles": troubles(crawl, now)}
    context |= {"settings": crawl.newest_settings(), "tally": crawl.totals(crawl.last_segment()).tally}
    return page(request, template, status_code, **context)


def as_json(value: object, status_code: int = 200) -> Response:
    """Encodes a value, which may hold dataclasses and structs, as a JSON response."""
    return Response(msgspec.json.encode(value), status_code, media_type="application/json")


def _path(root: str, parts: tuple[object, ...]) -> str:
    return f"{root}/" + "/".join(quote(str(part), safe="") for part in parts)


def _query(values: dict[str, object]) -> str:
    text = urlencode({name: value for name, value in values.items() if value not in (None, "")})
    return text and f"?{text}"
