"""The task that brings a crawl's sinks up to date, and Airflow's connections as their addresses."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, AirflowSkipException, BaseHook
from airflow.sdk import Context, Param

from crawl_ops.airflow.buckets import bucket_in
from crawl_ops.airflow.form import name_field
from crawl_ops.airflow.stores import task_store
from crawl_ops.airflow.tasks import CrawlOperator, come_back_at, form_values, plain_failures
from crawl_ops.errors import CrawlError, InputError
from crawl_ops.sinks.address import Address

if TYPE_CHECKING:
    from crawl_ops.sinks.senders import Report

_BUSY_SECONDS = 20


class SyncOperator(CrawlOperator):
    """Sends a crawl's sinks what they lack, and returns the numbers of rows `sent` and `removed`.

    On embedded storage it also updates the search index, which the first search would otherwise have to do.
    It fails if a sink does, so no round should come after it. While another is sending, it waits without a slot,
    or is skipped once the crawl has opened another round, whose own task will send the rest.

    :param name: The crawl's name, or several, such as the output of `ApplyOperator`.
    """

    template_fields: Sequence[str] = ("name",)
    gives_way = True

    def __init__(self, *, name: Any, trigger_rule: str = "none_failed", **kwargs: Any) -> None:
        # A sink that was just added has rows to get, even if no round was opened.
        super().__init__(trigger_rule=trigger_rule, **kwargs)
        self.name = name

    def execute(self, context: Context) -> dict[str, int]:
        with plain_failures():
            names = [self.name] if isinstance(self.name, str) else self.name or ()
            reports = [report for name in names if name for report in self._sync(name, context)]
            for report in reports:
                (self.log.warning if report.failure or report.status.rejected else self.log.info)("%s", report)
            if failed := [f"sink {report.sink}: {report.failure}" for report in reports if report.failure]:
                raise CrawlError("\n".join(failed))
        if any(report.is_busy for report in reports):
            # Otherwise a run for each round would queue up behind a slow sink, until Airflow started no more.
            if self.gives_way and all(map(_has_open_round, filter(None, names))):
                raise AirflowSkipException("Another task is sending, and the crawl's next round has one too")
            come_back_at(time.time() + _BUSY_SECONDS)
        return {"sent": sum(each.sent for each in reports), "removed": sum(each.removed for each in reports)}

    def _sync(self, name: str, context: Context) -> list["Report"]:
        from crawl_ops.sinks.search_choice import update_embedded_index
        from crawl_ops.sinks.senders import Senders
        from crawl_ops.storage.crawl import Crawl

        with Crawl(task_store(), name) as crawl:
            (senders := Senders(crawl, "nothing", connection_address)).wake()
            try:
                update_embedded_index(crawl)
            finally:
                reports = senders.wait()
        return reports


def _has_open_round(name: str) -> bool:
    from crawl_ops.storage.crawl import Crawl

    with Crawl(task_store(), name) as crawl:
        last = crawl.last_segment()
        return last is not None and not last.done()


def sync_form() -> dict[str, Param]:
    """Returns the params that `FormSyncOperator` reads: the crawl's name, and whether to send every row."""
    return {
        "name": name_field("The crawl."),
        "all": Param(False, type="boolean", title="Every row", description="Also those that the sinks have already."),
    }


class FormSyncOperator(SyncOperator):
    """Does as `crawl-ops sync`, from the params of `sync_form`."""

    gives_way = False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(name="{{ params.name }}", **kwargs)

    def _sync(self, name: str, context: Context) -> list["Report"]:
        from crawl_ops.sinks.senders import catch_up
        from crawl_ops.storage.crawl import Crawl

        with Crawl(task_store(), name) as crawl:
            reports = catch_up(crawl, "all" if form_values(context)["all"] else "rejected", connection_address)
        if not reports:
            raise InputError(f"{name} has no sinks: name them in its setting `sinks`")
        return reports


def connection_address(name: str) -> Address | None:
    """Returns the sink's address that a connection holds, or None if there is no such connection.

    The type is the scheme, the schema is the path, and the extra has the options. A host that is a URL takes the
    place of the type. An `aws` connection has its URL as `path` in the extra, and Amazon's hook reads the rest.
    """
    try:
        connection = BaseHook.get_connection(name)
    except AirflowNotFoundException:
        return None
    source = f"the connection {name}"
    try:
        options = {key: str(value) for key, value in json.loads(connection.extra or "{}").items()}
    except (ValueError, AttributeError):
        raise InputError(f"the extra of {source} must be a JSON object") from None
    kind, host = (connection.conn_type or "").replace("_", "-"), connection.host or ""
    if kind == "aws":
        folder, connect = bucket_in(connection)
        where = {key: options[key] for key in ("endpoint_url", "region_name") if key in options}
        login, password = connection.login or "", connection.password or ""
        return Address("s3", folder.bucket, f"/{folder.path}", login, password, where, connect)
    if kind == "fs":
        host = f"file://{options.pop('path', '')}"
    elif host.startswith(("http://", "https://")):
        host = f"{kind}+{host}"
    address = Address.parse(host if "://" in host else f"{kind}://{host}", source)
    return replace(
        address,
        server=address.server + (f":{connection.port}" if connection.port else ""),
        path=f"{address.path.rstrip('/')}/{connection.schema.lstrip('/')}" if connection.schema else address.path,
        login=connection.login or address.login,
        password=connection.password or address.password,
        options={**address.options, **options},
    )
