"""The JSON API, which gives the same answers as the pages."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from msgspec.structs import asdict

from crawl_ops.queries.browsing import UrlFilters, browse_hosts, browse_urls
from crawl_ops.queries.live import prometheus_text
from crawl_ops.queries.round_reports import recent_rounds, round_report
from crawl_ops.queries.url_report import url_report
from crawl_ops.queries.versions import diff
from crawl_ops.ui.access import Granted
from crawl_ops.ui.dashboard import Dashboard, Unreadable, dashboard, dashboards
from crawl_ops.ui.rendering import as_json
from crawl_ops.ui.search_form import SearchForm
from crawl_ops.web.urls import given_url

router = APIRouter(prefix="/api")


@router.get("/crawls")
def crawls(access: Granted) -> Response:
    """Returns a summary of each crawl that the visitor may see."""
    return as_json([_summary(each) for each in dashboards(access.store, access.names())])


@router.get("/crawls/{name}")
def one_crawl(name: str, access: Granted) -> Response:
    """Returns a crawl's summary, with its counts, savings and live figures."""
    with access.open(name) as crawl:
        seen = dashboard(crawl)
    stored = seen.overview
    counts = {name: getattr(stored.tally, name) for name in ("http_statuses", "categories", "languages", "copies")}
    return as_json(_summary(seen) | counts | {"savings": stored.savings, "live": seen.live})


@router.get("/crawls/{name}/rounds")
def rounds(name: str, access: Granted, before: int | None = None) -> Response:
    """Returns the reports of the rounds numbered below `before`, newest first."""
    with access.open(name) as crawl:
        return as_json(recent_rounds(crawl, before))


@router.get("/crawls/{name}/rounds/{number}")
def one_round(name: str, number: int, access: Granted) -> Response:
    """Returns what one round did, or the stage that it is in."""
    with access.open(name) as crawl:
        return as_json(round_report(crawl, number))


@router.get("/crawls/{name}/hosts")
def hosts(name: str, access: Granted, cursor: str = "") -> Response:
    """Returns a slice of the hosts, with the cursor of the next."""
    with access.open(name) as crawl:
        return as_json(browse_hosts(crawl, cursor))


@router.get("/crawls/{name}/urls")
def urls(name: str, filters: Annotated[UrlFilters, Depends()], access: Granted, cursor: str = "") -> Response:
    """Returns a slice of the matching URLs, with the cursor of the next."""
    with access.open(name) as crawl:
        return as_json(browse_urls(crawl, filters, cursor))


@router.get("/crawls/{name}/url")
def one_url(name: str, url: str, access: Granted) -> Response:
    """Returns all that the crawl knows of a URL."""
    with access.open(name) as crawl:
        report = url_report(crawl, url)
    # These two are stored as arrays, and would be sent as such.
    versions = [{"kind": each.kind, "round": each.round, "at": each.at} for each in report.versions]
    return as_json(vars(report) | {"versions": versions, "inlinks": asdict(report.inlinks)})


@router.get("/crawls/{name}/diff")
def one_change(name: str, url: str, access: Granted, version: int | None = None, words: bool = False) -> Response:
    """Returns the diff between a version of a page, by default the newest, and the one before it."""
    with access.open(name) as crawl:
        return as_json({"diff": diff(crawl, given_url("url", url), new=version, words=words)})


@router.get("/crawls/{name}/search")
def search(name: str, form: Annotated[SearchForm, Depends()], access: Granted) -> Response:
    """Returns a page of search results, with their total, facets and source."""
    with access.open(name) as crawl:
        return as_json(form.run(crawl, access.host.connections))


@router.get("/metrics")
def metrics(access: Granted) -> Response:
    """Returns the live figures for Prometheus. The visitor must be allowed to see every crawl."""
    access.require_reading(None)
    return Response(prometheus_text(access.store), media_type="text/plain; version=0.0.4")


def _summary(seen: Dashboard | Unreadable) -> dict[str, object]:
    if isinstance(seen, Unreadable):
        return {"name": seen.name, "state": "unreadable", "detail": seen.problem}
    return vars(seen.overview.status) | {
        "state": "failed" if seen.overview.troubles.failure else seen.overview.status.state,
        "failure": seen.overview.troubles.failure,
        "progress": seen.overview.progress,
        "errors": seen.errors,
        "pages_per_second": seen.live.pages_per_second,
        "seconds_left": seen.seconds_left,
        "stale": seen.live.stale,
        "waiting_for": seen.overview.waiting_for,
        "next_revisit": seen.overview.next_revisit,
        "revisits_enabled": seen.overview.revisits_enabled,
    }
