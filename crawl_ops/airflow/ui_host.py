"""Gives the pages Airflow's login, permissions and DAGs. It works only in the API server."""

from dataclasses import dataclass

from airflow.api.common.trigger_dag import trigger_dag
from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.base_auth_manager import ResourceMethod
from airflow.api_fastapi.auth.managers.models.base_user import BaseUser
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.core_api.security import GetUserDep
from airflow.configuration import conf
from airflow.exceptions import DagNotFound
from airflow.models.dag import DagModel, DagTag
from airflow.models.dagrun import DagRun
from airflow.utils.session import create_session
from airflow.utils.types import DagRunTriggeredByType
from sqlalchemy import select

from crawl_ops.airflow.sinks import connection_address
from crawl_ops.airflow.stores import task_store
from crawl_ops.errors import CrawlError
from crawl_ops.storage.store import QUICK, Store
from crawl_ops.ui.host import Dag, FailedRun, Host, recognise_dags

_RUNS_LOOKED_AT = 200


@dataclass(frozen=True)
class _User:
    user: BaseUser

    def may_read(self, dag_id: str) -> bool:
        return self._may("GET", dag_id, None)

    def may_trigger(self, dag_id: str) -> bool:
        return self._may("POST", dag_id, DagAccessEntity.RUN)

    def trigger(self, dag: Dag, values: dict[str, object]) -> None:
        by = DagRunTriggeredByType.UI
        try:
            trigger_dag(dag.id, conf=values, triggered_by=by, triggering_user_name=self.user.get_name())
        except DagNotFound:
            raise CrawlError(f"Airflow has no DAG {dag.id}: add crawl-ops's DAG files to its DAG folder.") from None
        except ValueError as error:
            raise CrawlError(f"Airflow did not start the DAG {dag.id}: {error}") from None

    def _may(self, method: ResourceMethod, dag_id: str, entity: DagAccessEntity | None) -> bool:
        details = DagDetails(id=dag_id, team_name=DagModel.get_team_name(dag_id))
        manager = get_auth_manager()
        return manager.is_authorized_dag(method=method, user=self.user, access_entity=entity, details=details)


def airflow_host() -> Host:
    secret = conf.get_mandatory_value("api", "secret_key").encode()
    return Host(_login, _store, _dags, _failed_run, secret, connection_address)


def _login(user: GetUserDep) -> _User:
    return _User(user)


def _store() -> Store:
    return task_store(QUICK)


def _dags() -> list[Dag]:
    tagged = select(DagModel.dag_id, DagModel.is_paused).join(DagTag).where(DagTag.name == "crawl-ops")
    with create_session() as session:
        return recognise_dags({row.dag_id: row.is_paused for row in session.execute(tagged.where(~DagModel.is_stale))})


def _failed_run(dags: list[Dag], name: str) -> FailedRun | None:
    crawl_of = {dag.id: dag.crawl for dag in dags}
    runs = select(DagRun.dag_id, DagRun.run_id, DagRun.state, DagRun.conf, DagRun.end_date)
    newest = runs.where(DagRun.dag_id.in_(crawl_of)).order_by(DagRun.id.desc()).limit(_RUNS_LOOKED_AT)
    with create_session() as session:
        for run in session.execute(newest).all():
            if (crawl_of[run.dag_id] or (run.conf or {}).get("name")) == name:
                has_failed = run.state == "failed" and run.end_date
                return FailedRun(run.dag_id, run.run_id, run.end_date.timestamp()) if has_failed else None
    return None
