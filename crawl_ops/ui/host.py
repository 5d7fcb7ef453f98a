"""What the pages are given by the Airflow that serves them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

from crawl_ops.sinks.address import Connections
from crawl_ops.storage.store import Store

Role = Literal["crawl", "revisit", "replay", "sync", "discover"]


@dataclass(frozen=True)
class Dag:
    """One of the crawler's DAGs, as the pages need to know it."""

    id: str
    role: Role
    crawl: str | None = None
    """The one crawl that it was made for. Otherwise it takes any by name."""
    paused: bool = False


@dataclass(frozen=True)
class FailedRun:
    """A DAG run that failed, for the crawl's page to link to."""

    dag_id: str
    run_id: str
    ended_at: float


class Visitor(Protocol):
    """Someone who is logged in."""

    def may_read(self, dag_id: str) -> bool:
        """Says whether Airflow lets the visitor read the DAG."""

    def may_trigger(self, dag_id: str) -> bool:
        """Says whether Airflow lets the visitor trigger the DAG."""

    def trigger(self, dag: Dag, values: dict[str, object]) -> None:
        """Starts a run of the DAG with these values as its conf. Raises CrawlError if it cannot be started."""


@dataclass(frozen=True)
class Host:
    """The services of the Airflow that serves the pages, as callables, so that `ui` need not import Airflow."""

    login: Callable[..., Visitor]
    """A FastAPI dependency, which raises HTTPException for anyone who is not logged in."""
    store: Callable[[], Store]
    dags: Callable[[], list[Dag]]
    failed_run: Callable[[list[Dag], str], FailedRun | None]
    """The newest run of those DAGs on the named crawl, if it has failed."""
    secret: bytes
    """The key under which the addresses of clicks are hashed."""
    connections: Connections | None = None
    """Where the address of a sink that is searched is looked for, before the environment."""


def recognise_dags(paused_by_id: dict[str, bool]) -> list[Dag]:
    """Reads ids of the forms `PREFIXcrawl` and `PREFIXcrawl_NAME`, and the same for the other roles."""
    # A name may end in "crawl" too. Where the id could be that of a settings file's DAG, only a prefix has a doctor.
    prefixes = {""} | {
        prefix
        for prefix in (id_.removesuffix("crawl") for id_ in paused_by_id if id_.endswith("crawl"))
        if f"{prefix}doctor" in paused_by_id or not any(kind in prefix for kind in ("crawl_", "revisit_", "replay_"))
    }
    dags = []
    for id_, paused in paused_by_id.items():
        prefix = max(filter(id_.startswith, prefixes), key=len)
        word, _, name = id_.removeprefix(prefix).partition("_")
        dags += [Dag(id_, role, name or None, paused) for role in get_args(Role) if role == word]
    return dags
