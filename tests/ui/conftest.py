"""The pages on their own, mounted as Airflow mounts them, with logins and DAGs that the tests set."""

from dataclasses import dataclass, field

import pytest
from bs4 import BeautifulSoup
from fastapi import FastAPI, HTTPException, Request
from fastapi.testclient import TestClient

from crawl_ops.fetch import results
from crawl_ops.ui.app import create_app
from crawl_ops.ui.host import Host, recognise_dags
from support.crawling import Crawler


@dataclass
class User:
    reads: set
    triggers: set
    runs: list = field(default_factory=list)

    def may_read(self, dag_id):
        return dag_id in self.reads

    def may_trigger(self, dag_id):
        return dag_id in self.triggers

    def trigger(self, dag, values):
        self.runs.append((dag.id, values))


class Pages:
    root = "/airflow/crawl-ops"

    def __init__(self, store):
        self.paused_by_id = {"crawl": False, "revisit": False, "doctor": False}
        self.user = User({"crawl", "revisit"}, {"crawl", "revisit", "replay", "sync"})
        self.failed_run, self.connections = None, {}
        airflow = FastAPI(root_path="/airflow")
        host = Host(
            self._login, lambda: store, self._dags, lambda dags, name: self.failed_run, b"secret", self.connections.get
        )
        airflow.mount("/crawl-ops", create_app(host))
        self.app, self.client = airflow, TestClient(airflow)

    def _dags(self):
        return recognise_dags(self.paused_by_id)

    def _login(self, request: Request):
        if self.user is None:
            raise HTTPException(401, "Not authenticated")
        return self.user

    def get(self, path, expect=200, **query):
        reply = self.client.get(self.root + path, params=query or None)
        assert reply.status_code == expect, reply.text
        return reply

    def json(self, path, expect=200, **query):
        return self.get(f"/api{path}", expect, **query).json()

    def html(self, path, expect=200, **query):
        return BeautifulSoup(self.get(path, expect, **query).text, "lxml")

    def text(self, path, expect=200, **query):
        return " ".join(self.html(path, expect, **query).main.get_text(" ").split())

    def post(self, path, expect=200, headers=None, **body):
        reply = self.client.post(f"{self.root}/api{path}", json=body, headers=headers)
        assert reply.status_code == expect, reply.text
        return reply.json()


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(results, "BACK_OFF_SECONDS", 0.01)


@pytest.fixture
def pages(store):
    return Pages(store)


@pytest.fixture
def pages_on_any_store(any_store):
    return Pages(any_store), any_store


@pytest.fixture
def crawler(store):
    return Crawler(store)
