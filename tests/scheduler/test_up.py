"""`crawl-ops up`, and the `crawl` DAG under its real scheduler. The last test stops the Airflow that all share."""

import os
import signal
import stat

import psutil
import pytest

from crawl_ops.errors import CrawlError
from support.apps import browsers_under, serve_app
from support.command import session_members, wait_for
from support.sites import prose

pytestmark = pytest.mark.scheduler


def test_it_prints_the_login_and_listens_on_loopback_only(airflow):
    assert airflow.installation.address in airflow.command.log.read_text()
    assert airflow.installation.password in airflow.command.log.read_text()
    assert stat.S_IMODE((airflow.installation.folder / "passwords.json").stat().st_mode) == 0o600
    ours = {process.pid for process in session_members(airflow.process)}
    listening = {each.laddr.ip for each in psutil.net_connections() if each.status == "LISTEN" and each.pid in ours}
    assert listening == {"127.0.0.1"}
    assert "already running" in airflow.command("up", expect=1).stderr


def test_rounds_are_chained_runs_of_tasks_mapped_over_hosts(airflow, make_site):
    sites = [make_site(), make_site()]
    paths, _ = (site.grow(6) for site in sites)
    conf = {"name": "two", "seeds": "\n".join(site.url() for site in sites), "delay": 0, "partitions": 2}
    airflow.api.trigger("crawl", conf | {"settings": {"round": {"per_host": 3}, "exclude": ["/5$", "{{ 1/0 }}"]}})
    first, second = airflow.ended_runs("two")
    assert (first["state"], second["state"]) == ("success", "success")
    assert [site.asked() for site in sites] == [dict.fromkeys(paths[:5], 1)] * 2
    labels = {(task["task_id"], task["rendered_map_index"]) for task in airflow.tasks(first) if task["map_index"] >= 0}
    mapped = "partition.fetch", "partition.parse", "partition.classify", "update", "links", "dedup"
    assert labels == {(task, site.host) for task in mapped for site in sites}
    assert f"fetched {sites[0].url('/1')} (HTTP 200)" in airflow.log(first, "partition.fetch", 0)
    assert "matches the exclude pattern /5$" in airflow.log(first, "update", 0)


def test_bad_input_fails_at_once_and_names_the_field(airflow, site):
    with pytest.raises(CrawlError, match="max_depth"):
        airflow.api.trigger("crawl", {"name": "bad", "seeds": [site.url()], "max_depth": -1})
    airflow.api.trigger("crawl", {"name": "bad", "seeds": [site.url()], "settings": {"fetch": {"timeout": "long"}}})
    (run,) = airflow.ended_runs("bad")
    assert run["state"] == "failed"
    assert [task["try_number"] for task in airflow.tasks(run) if task["state"] == "failed"] == [1]
    assert "fetch.timeout: expected seconds" in airflow.log(run, "inject")


def test_a_paused_crawl_waits_and_goes_on_when_resumed(airflow, site):
    site.grow(3)
    airflow.command("crawl", "held", site.url(), "--set", "max_pages=1", "--set", "fetch.delay=0")
    airflow.command("pause", "held")
    airflow.api.trigger("crawl", {"name": "held", "max_pages": 9})
    wait_for(lambda: "up_for_reschedule" in str(airflow.tasks(airflow.runs("held")[0])), 200, every=1)
    assert site.asked().total() == 1
    airflow.command("resume", "held")
    assert {run["state"] for run in airflow.ended_runs("held")} == {"success"}
    assert site.asked().total() == 3


def test_a_fetch_task_renders_pages_and_leaves_no_browser(airflow, site):
    airflow.api.trigger("crawl", {"name": "app", "seeds": serve_app(site).url(), "delay": 0})
    assert {run["state"] for run in airflow.ended_runs("app")} == {"success"}
    pages = airflow.command.pages("app")
    assert [prose(name) in pages[site.url(f"/{name}")]["text"] for name in "ab"] == [True, True]
    assert browsers_under(airflow.process.pid) == []


def test_a_round_in_a_users_own_dag_and_the_doctor(airflow, site):
    site.grow(4)
    for dag, conf in {"own": {"seed": site.url()}, "doctor": {}}.items():
        airflow.api.trigger(dag, conf)
    assert [run["state"] for dag in ("own", "doctor") for run in airflow.ended_runs(None, dag)] == ["success"] * 2
    assert len(airflow.command.pages("own")) == 4


def test_ctrl_c_pauses_the_crawl_and_leaves_no_process(airflow):
    os.killpg(airflow.process.pid, signal.SIGINT)
    assert airflow.process.wait(90) == 0
    assert session_members(airflow.process) == []
    assert airflow.command.status(airflow.site.host)["state"] == "paused"
    assert all(path.startswith("/docs/") for path in airflow.site.asked())
    assert '"crawl"' in airflow.command("airflow", "dags", "list", "-o", "json").stdout
