"""Imported by the process that tasks are forked from, so that no task has to load what a round needs.

Nothing here may open a connection or a store, which a fork would carry along.
"""

import gc
from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages

import jinja2.ext  # noqa: F401

from crawl_ops import jobs, rounds, runner, sinks, stages
from crawl_ops.queries import savings, status  # noqa: F401
from crawl_ops.settings.reference import meaning_of

_WHERE_INSTALLED = (
    # These differ between Airflow's releases.
    "airflow.dag_processing.bundles.local",
    "airflow.dag_processing.dagbag",
    "airflow.providers.standard.operators.empty",
    "airflow.sdk.bases.sensor",
    "airflow.sdk.execution_time.supervisor",
    "airflow.sdk.execution_time.task_runner",
    # These need the extra `cluster`.
    "airflow.providers.apache.hdfs.hooks.webhdfs",
    "crawl_ops.stats.kafka",
    "crawl_ops.storage.tables.hbase",
    "crawl_ops.storage.files.hdfs",
    "crawl_ops.storage.counters.redis",
)


def _load() -> None:
    # Among them is `runner.preload`, which loads the models.
    for package in (stages, rounds, jobs, runner, sinks):
        for module in walk_packages(package.__path__, f"{package.__name__}."):
            # The clients of sinks are extras, and large.
            if not module.name.startswith("crawl_ops.sinks.systems."):
                import_module(module.name)
    for name in _WHERE_INSTALLED:
        with suppress(ImportError):
            import_module(name)
    meaning_of("scope")  # Reads them all, for the trigger form.
    # Otherwise a task's first collection would visit, and so copy, every page of its parent's memory.
    gc.freeze()


_load()
