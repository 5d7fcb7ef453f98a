"""Airflow's limits on mapped tasks. Importing Airflow is global, so the operators run in another process."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from crawl_ops.rounds.handoffs import DEDUPLICATED, LINKED
from crawl_ops.rounds.opening import open_round
from crawl_ops.runner.round import CLOSING_STAGES
from crawl_ops.stages.inject import inject
from crawl_ops.storage.store import embedded_store
from support.command import clean_environment
from support.crawling import Crawler
from support.sites import Site

pytestmark = pytest.mark.xdist_group("mapping")

RUN_OPERATORS = """
import json, sys
from datetime import datetime
from types import SimpleNamespace

from airflow.models.taskinstance import TaskInstance
from crawl_ops.airflow import ClassifyOperator, FetchOperator, GenerateOperator, ParseOperator, UpdateOperator
from crawl_ops.airflow import DedupOperator, LinksOperator
from crawl_ops.airflow.revisits import ChooseOperator

fields = {"name": "", "all": False}
context = {
    "params": fields,
    "dag": SimpleNamespace(params=fields),
    "dag_run": SimpleNamespace(conf={}, run_id="hourly", run_after=datetime.now()),
    "ti": SimpleNamespace(dag_id="revisit", task_id="choose", map_index=-1),
}
wide, named = (GenerateOperator(task_id="generate", round=each).execute(context) for each in json.loads(sys.argv[1]))
for stage in (FetchOperator, ParseOperator, ClassifyOperator, UpdateOperator):
    for item in wide:
        stage(task_id="stage", part=item).execute(context)
refusals = []
for given in ({}, {"part": wide[0], "round": wide[0]}):
    try:
        LinksOperator(task_id="links", **given)
    except ValueError as error:
        refusals.append(str(error))
print(json.dumps({
    "refusals": refusals,
    "links": LinksOperator(task_id="links", round=json.loads(sys.argv[1])[0]).execute(context),
    "dedup": DedupOperator(task_id="dedup", round=json.loads(sys.argv[1])[0]).execute(context),
    "wide": wide,
    "named": named,
    "revisits": ChooseOperator(task_id="choose", notifiers=None).execute(context),
    "label_width": TaskInstance.__table__.c.rendered_map_index.type.length,
}))
"""
LONG_HOSTS = [f"{letter * 60}.{letter * 60}.localhost" for letter in "abc"]


def opened_round(crawler, *seeds, **settings):
    crawler.submit(*seeds, **settings)
    with crawler.open() as crawl:
        inject(crawl, number := open_round(crawl))
        return {"crawl": crawl.name, "id": crawl.id, "round": number}


@pytest.fixture(scope="module")
def sites():
    sites = [Site(f"127.0.2.{number}") for number in range(1, 6)]
    for site in sites:
        site.grow(1)
    yield sites
    for site in sites:
        site.close()


@pytest.fixture(scope="module")
def ran(sites, tmp_path_factory):
    """What the operators return when `[core] max_map_length` is 2."""
    home = tmp_path_factory.mktemp("mapping")
    store = embedded_store(home)
    for name in ("oldest", "older", "newest"):
        Crawler(store, name, revisit__enabled=True)(sites[0].url(), revisit__interval=0.01, revisit__max_interval=0.01)
    wide = Crawler(store, "wide")
    rounds = [
        opened_round(wide, *(site.url() for site in sites), round__partitions=len(sites)),
        opened_round(Crawler(store, "named"), *(f"http://{host}/" for host in LONG_HOSTS), round__partitions=1),
    ]
    variables = {"CRAWL_OPS_HOME": str(home), "AIRFLOW_HOME": str(home), "AIRFLOW__CORE__MAX_MAP_LENGTH": "2"}
    options = {"env": clean_environment() | variables, "cwd": home, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", RUN_OPERATORS, json.dumps(rounds)], **options)
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(crawler=wide, **json.loads(done.stdout.splitlines()[-1]))


def test_a_label_fits_airflows_column(ran):
    (item,) = ran.named
    assert len(item["hosts"]) == ran.label_width
    assert item["hosts"].startswith(tuple(LONG_HOSTS))


def test_few_mapped_tasks_do_every_partition(ran, sites):
    assert [item["urls"] for item in ran.wide] == [3, 2]
    with ran.crawler.open() as crawl:
        for stage in CLOSING_STAGES:
            stage(crawl, 1)
    assert set(ran.crawler.titles()) == {site.url() for site in sites}


def test_links_and_dedup_also_take_a_whole_round(ran):
    assert (ran.links.keys(), ran.dedup.keys()) == ({"targets"}, {"copies"})
    with ran.crawler.open() as crawl:
        assert LINKED.exists(crawl.segment(1))
        assert DEDUPLICATED.exists(crawl.segment(1))


def test_an_operator_with_neither_a_part_nor_a_round_is_refused_as_is_one_with_both(ran):
    assert ran.refusals == ["LinksOperator needs either part or round, and not both"] * 2


def test_the_revisits_that_have_waited_longest_start_first(ran):
    assert [run["conf"]["name"] for run in ran.revisits] == ["oldest", "older"]
