"""How many processes parse for one fetch."""

import os
import time

import pytest

from crawl_ops.rounds.opening import open_round
from crawl_ops.stages.fetch import fetch, reading
from crawl_ops.stages.generate import generate
from crawl_ops.stages.inject import inject
from tests.support.sites import article


@pytest.mark.parametrize(("processes", "expected"), [(None, {2, 3}), (1, {1})])
def test_a_fetch_parses_on_several_cores_unless_it_is_limited(crawl, site, tmp_path, monkeypatch, processes, expected):
    def noted(read, packed=reading.packed):
        (tmp_path / f"parser-{os.getpid()}").touch()
        time.sleep(0.05)
        return packed(read)

    monkeypatch.setattr(reading, "_BATCH_PAGES", 1)
    monkeypatch.setattr(reading, "cores", lambda: 3)
    monkeypatch.setattr(reading, "packed", noted)
    site.routes = {f"/{n}": article(f"Page {n}") for n in range(15)}
    site.routes["/"] = article("Home", *site.routes)
    crawl.submit(site.url())
    with crawl.open() as opened:
        number = open_round(opened)
        inject(opened, number)
        generate(opened, number)
        fetch(opened, number, 0, processes=processes)
    assert len(list(tmp_path.glob("parser-*"))) in expected
