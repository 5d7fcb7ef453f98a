"""The pages that show how crawls are getting on. They refresh themselves."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response

from crawl_ops.queries.browsing import browse_hosts
from crawl_ops.queries.live import live_figures
from crawl_ops.queries.round_reports import recent_rounds, round_report, rounds_of_run
from crawl_ops.storage.crawl import Crawl
from crawl_ops.ui.access import Granted
from crawl_ops.ui.dashboard import CHART_SECONDS, dashboard, dashboards, frontier_chart, rate_charts
from crawl_ops.ui.paging import Offset, Place
from crawl_ops.ui.rendering import crawl_page, page

router = APIRouter()
CRAWLS_A_PAGE = 20
ROUNDS_A_PAGE = 30


@router.get("/")
def crawls(request: Request, access: Granted, offset: Offset = 0) -> Response:
    """Lists the crawls that the visitor may see, a page at a time."""
    names = access.names()
    shown = dashboards(access.store, names[offset : offset + CRAWLS_A_PAGE])
    return page(request, "crawls", crawls=shown, total=len(names), offset=offset, step=CRAWLS_A_PAGE)


@router.get("/crawls/{name}")
def one_crawl(name: str, request: Request, access: Granted) -> Response:
    """Shows a crawl's dashboard: its figures, charts, recent rounds and hosts, and any run that has failed."""
    with access.open(name) as crawl:
        seen, rounds, hosts = dashboard(crawl), recent_rounds(crawl, limit=ROUNDS_A_PAGE), browse_hosts(crawl)
        charts = *rate_charts(seen.live), frontier_chart(seen.overview, rounds)
        context = {"seen": seen, "rounds": rounds, "hosts": hosts, "charts": charts, "chart_seconds": CHART_SECONDS}
        # A round that began later shows that someone has taken the crawl up again.
        since = rounds[0].started_at if rounds else 0
        now, troubles = seen.overview.status, seen.overview.troubles
        failed = access.failed_run(name, since) if now.state == "running" else None
        return crawl_page(request, crawl, "crawl", now=now, troubles=troubles, failed=failed, **context)


@router.get("/crawls/{name}/hosts")
def hosts(name: str, place: Annotated[Place, Depends()], request: Request, access: Granted) -> Response:
    """Lists a crawl's hosts, with their live figures."""
    with access.open(name) as crawl:
        found, rounds = browse_hosts(crawl, place.cursor, counts=True), recent_rounds(crawl, limit=1)
        return crawl_page(request, crawl, "hosts", hosts=found, live=live_figures(crawl, 0), rounds=rounds, place=place)


@router.get("/crawls/{name}/rounds")
def rounds(name: str, request: Request, access: Granted, offset: Offset = 0) -> Response:
    """Lists the rounds, newest first."""
    with access.open(name) as crawl:
        total = last.number if (last := crawl.last_segment()) else 0
        shown = recent_rounds(crawl, total - offset + 1, ROUNDS_A_PAGE)
        return crawl_page(request, crawl, "rounds", rounds=shown, total=total, offset=offset, step=ROUNDS_A_PAGE)


@router.get("/crawls/{name}/rounds/{number}")
def one_round(name: str, number: int, request: Request, access: Granted) -> Response:
    """Shows one round's report and live figures."""
    with access.open(name) as crawl:
        report, live = round_report(crawl, number), live_figures(crawl, 0, number)
        return crawl_page(request, crawl, "round", report=report, live=live)


@router.get("/runs/{dag_id}/{run_id:path}")
def run_tab(dag_id: str, run_id: str, request: Request, access: Granted) -> Response:
    """Shows the rounds that a DAG run worked on, as a tab of Airflow's page for that run."""
    if not access.visitor.may_read(dag_id):
        raise HTTPException(403, f"This needs permission to read the DAG {dag_id}.")
    rounds, found, live = {}, rounds_of_run(access.store, dag_id, run_id), None
    for name, numbers in found.items():
        with Crawl(access.store, name) as crawl:
            rounds[name] = [round_report(crawl, number) for number in numbers]
            if len(found) == len(numbers) == 1:
                live = live_figures(crawl, 0, numbers[0])
    return page(request, "run", rounds=rounds, live=live)
