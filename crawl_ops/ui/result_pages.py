"""The pages that show what a crawl has found: URLs, items, broken links, search results, exports and deep-web sites."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from crawl_ops.errors import InputError
from crawl_ops.queries.broken_links import broken_links, count_broken_links
from crawl_ops.queries.browsing import MOST_ROWS_READ, Slice, UrlFilters, browse_urls
from crawl_ops.queries.deep_sites import VERDICTS, count_sites, deep_sites, search_forms
from crawl_ops.queries.exports import EXPORTS
from crawl_ops.queries.formats import WRITERS
from crawl_ops.queries.items import browse_items
from crawl_ops.queries.status import STATUSES
from crawl_ops.queries.url_report import url_report
from crawl_ops.sinks.systems.search_engine import SearchFailed
from crawl_ops.storage.records.surveys import Verdict
from crawl_ops.ui.access import Granted
from crawl_ops.ui.markdown import rendered
from crawl_ops.ui.paging import Offset, Place
from crawl_ops.ui.rendering import crawl_page
from crawl_ops.ui.search_form import HITS_A_PAGE, SearchForm

router = APIRouter(prefix="/crawls/{name}")
SITES_A_PAGE = 25
LINKS_A_PAGE = 50
MOST_CHARACTERS = 30_000


@router.get("/urls")
def urls(
    name: str,
    filters: Annotated[UrlFilters, Depends()],
    place: Annotated[Place, Depends()],
    request: Request,
    access: Granted,
) -> Response:
    """Lists the URLs that match the filters. A bad filter is reported beside the form."""
    with access.open(name) as crawl:
        found, problem, total = None, "", None
        try:
            found = browse_urls(crawl, filters, place.cursor)
        except InputError as error:
            problem = str(error)
        if filters == UrlFilters(filters.status):
            counts = crawl.totals(crawl.last_segment()).urls
            total = sum(counts.get(each, 0) for each in ([filters.status] if filters.status else STATUSES)) or None
        context = {"statuses": (*STATUSES, "skipped"), "filters": filters, "filtered": filters != UrlFilters()}
        listing = {"found": found, "problem": problem, "place": place, "total": total}
        return crawl_page(request, crawl, "urls", 400 if problem else 200, **context, **listing)


@router.get("/url")
def one_url(name: str, url: str, request: Request, access: Granted, whole: bool = False) -> Response:
    """Shows all that the crawl knows of a URL. Of a long page it shows the start, unless asked for the `whole`."""
    with access.open(name) as crawl:
        report = url_report(crawl, url)
        markdown = report.page["markdown"] or report.page["text"] if report.page else ""
        is_cut = not whole and len(markdown) > MOST_CHARACTERS
        start = markdown[:MOST_CHARACTERS]
        content = rendered(start.rpartition("\n")[0] or start if is_cut else markdown)
        return crawl_page(request, crawl, "url", report=report, content=content, is_cut=is_cut)


@router.get("/items")
def items(name: str, place: Annotated[Place, Depends()], request: Request, access: Granted) -> Response:
    """Lists the items of the crawl's pages."""
    with access.open(name) as crawl:
        return crawl_page(request, crawl, "items", found=browse_items(crawl, place.cursor), place=place)


@router.get("/broken-links")
def broken(name: str, request: Request, access: Granted, offset: Offset = 0) -> Response:
    """Lists the broken links, each with the pages that hold it."""
    with access.open(name) as crawl:
        links, total = list(broken_links(crawl, offset, LINKS_A_PAGE)), count_broken_links(crawl)
        return crawl_page(request, crawl, "broken", links=links, total=total, offset=offset, step=LINKS_A_PAGE)


@router.get("/search")
def search(name: str, form: Annotated[SearchForm, Depends()], request: Request, access: Granted) -> Response:
    """Shows the search form, and the results if there is a query."""
    with access.open(name) as crawl:
        found, problem, status = None, "", 200
        try:
            found = form.run(crawl, access.host.connections) if form.q.strip() else None
        except (InputError, SearchFailed) as error:
            problem, status = str(error), 400 if isinstance(error, InputError) else 503
        context = {"form": form, "found": found, "problem": problem, "step": HITS_A_PAGE}
        return crawl_page(request, crawl, "search", status, **context)


@router.get("/export")
def export(name: str, request: Request, access: Granted) -> Response:
    """Shows the tables and formats that can be downloaded."""
    with access.open(name) as crawl:
        return crawl_page(request, crawl, "export", exports=EXPORTS, formats=WRITERS)


@router.get("/deep-web")
def deep_web(
    name: str, place: Annotated[Place, Depends()], request: Request, access: Granted, verdict: Verdict = "deep"
) -> Response:
    """Lists the sites with one verdict."""
    with access.open(name) as crawl:
        sites = deep_sites(crawl, verdict, place.cursor, SITES_A_PAGE + 1)
        found = Slice(sites[:SITES_A_PAGE], sites[SITES_A_PAGE - 1].site if sites[SITES_A_PAGE:] else None)
        forms = search_forms(crawl, [site.site for site in found.rows if site.forms])
        total = count if (count := count_sites(crawl, verdict, MOST_ROWS_READ)) < MOST_ROWS_READ else None
        context = {"found": found, "forms": forms, "verdict": verdict, "verdicts": VERDICTS}
        return crawl_page(request, crawl, "deep_web", place=place, total=total, **context)
