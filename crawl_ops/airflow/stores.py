"""Finds a task's store: Airflow's connections, then the environment, and embedded storage only where that is safe."""

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowNotFoundException, BaseHook, conf

from crawl_ops.airflow.buckets import bucket_in
from crawl_ops.airflow.hooks import HBaseHook, hbase_address
from crawl_ops.errors import InputError, StorageError
from crawl_ops.storage.addresses import DEFAULT_PATH, FILES_VARIABLE, TABLES_VARIABLE, HdfsAddress
from crawl_ops.storage.files import Files
from crawl_ops.storage.store import HOME_VARIABLE, PATIENT, Store, cluster_libraries, hdfs_files, open_store, s3_files

if TYPE_CHECKING:
    from crawl_ops.corpus import Corpus

TABLES_CONNECTION = HBaseHook.default_conn_name
FILES_CONNECTION = "crawl_ops_files"


def open_corpus(name: str) -> "Corpus":
    """Inside a task: a crawl, in the same store that the crawler's own tasks use."""
    from crawl_ops.airflow.sinks import connection_address
    from crawl_ops.corpus import Corpus

    return Corpus(name, task_store(), connection_address)


def task_store(retry_seconds: float = PATIENT) -> Store:
    """Returns the store that a task works on. Raises StorageError if other workers could not see it."""
    files = _connection(FILES_CONNECTION, "webhdfs", "aws")
    tables = _connection(TABLES_CONNECTION, HBaseHook.conn_type)
    store = open_store(retry_seconds, files and _files(files, retry_seconds), tables and hbase_address(tables))
    executors = conf.get("core", "executor") or ""
    on_one_machine = all(executor.strip().endswith("LocalExecutor") for executor in executors.split(","))
    if not store.is_shared and not (on_one_machine and os.environ.get(HOME_VARIABLE)):
        local = f", or {HOME_VARIABLE} for embedded storage" if on_one_machine else f", which {executors} needs"
        raise StorageError(
            f"this worker cannot see a shared store, and will not start one of its own. Set both connections "
            f"{TABLES_CONNECTION} and {FILES_CONNECTION} (or {TABLES_VARIABLE} and {FILES_VARIABLE}){local}"
        )
    return store


def _connection(name: str, *kinds: str) -> Any:
    try:
        connection = BaseHook.get_connection(name)
    except AirflowNotFoundException:
        return None
    if connection.conn_type not in kinds:
        raise InputError(f"the connection {name} must have the type {' or '.join(kinds)}")
    if connection.conn_type != "aws" and not connection.host:
        raise InputError(f"the connection {name} must have a host")
    return connection


def _files(connection: Any, retry_seconds: float) -> Files:
    if connection.conn_type != "aws":
        return _hdfs(connection, retry_seconds)
    address, connect = bucket_in(connection)
    return s3_files(address, retry_seconds, connect)


def _hdfs(connection: Any, retry_seconds: float) -> Files:
    with cluster_libraries():
        from crawl_ops.airflow.namenodes import active_client

    extra = connection.extra_dejson
    if not connection.port:
        raise InputError(f"the connection {FILES_CONNECTION} needs a port, such as 9870")
    server = f"{'s' * bool(extra.get('use_ssl'))}webhdfs://{connection.host}:{connection.port}"
    address = HdfsAddress(server, "/" + str(extra.get("path") or DEFAULT_PATH).strip("/"))
    return hdfs_files(address, retry_seconds, partial(active_client, connection))
