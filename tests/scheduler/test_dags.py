"""The DAG files as Airflow loads them. Each check has a process of its own, since importing Airflow is global."""

import json
import subprocess
import sys
from itertools import pairwise

import pytest

from crawl_ops.rounds.opening import open_round
from crawl_ops.runner.round import run_round
from support.command import CHECKOUT, clean_environment
from support.crawling import Crawler

DESCRIBE = """
import json, sys
from airflow.dag_processing.dagbag import DagBag

effects = []
def audit(event, args):
    writes = event == "open" and isinstance(args[1], str) and args[1][0] in "wax"
    if writes or event in ("socket.connect", "socket.getaddrinfo", "sqlite3.connect", "subprocess.Popen", "os.mkdir"):
        effects.append([event, str(args[0])])

sys.dont_write_bytecode = True
import airflow.providers.common.compat.sdk, airflow.providers.standard.operators.trigger_dagrun
sys.addaudithook(audit)
bag = DagBag(sys.argv[1])
loading = {"errors": bag.import_errors, "effects": list(effects), "modules": sorted(sys.modules)}

from airflow import plugins_manager
from airflow.serialization.serialized_objects import DagSerialization

def serialized(dag):
    places = "fileloc", "relative_fileloc", "_processor_dags_folder"
    return {key: value for key, value in DagSerialization.to_dict(dag)["dag"].items() if key not in places}

print(json.dumps({
    **loading,
    "plugins": [plugin for plugin in plugins_manager.get_plugin_info(["timetables"]) if "crawl" in plugin["name"]],
    "plugin_errors": plugins_manager.get_import_errors(),
    "files": {dag.dag_id: dag.fileloc.rpartition("/")[2] for dag in bag.dags.values()},
    "serialized": {dag.dag_id: serialized(dag) for dag in bag.dags.values()},
    "dags": {
        dag.dag_id: {
            "params": list(dag.params),
            "title": dag.dag_display_name,
            "description": dag.description,
            "schedule": dag.timetable.serialize().get("expression") if hasattr(dag.timetable, "serialize") else None,
            "catchup": dag.catchup,
            "max_active_tasks": dag.max_active_tasks,
            "tasks": {
                task.task_id: {
                    "after": sorted(task.upstream_task_ids),
                    "mapped": task.get_needs_expansion(),
                    **{name: getattr(task, name) for name in ("retries", "owner", "pool", "queue")},
                }
                for task in dag.tasks
            },
        }
        for dag in bag.dags.values()
    },
}))
"""
BUILT_IN = {"crawl", "revisit", "discover", "replay", "rank", "train_classifier", "export", "sync", "doctor"}


def for_file(name):
    return {f"{kind}_{name}" for kind in ("crawl", "revisit", "replay")}


def load(folder, scratch, **variables):
    # Airflow reports a file that takes longer than its time-out to parse as an import error.
    variables |= {"AIRFLOW_HOME": str(scratch), "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "10"}
    variables |= {"PYTHONHASHSEED": "0"}  # Airflow serializes some sets in their own order.
    options = {"env": clean_environment() | variables, "cwd": scratch, "capture_output": True, "text": True}
    done = subprocess.run([sys.executable, "-c", DESCRIBE, folder], **options)
    assert done.returncode == 0, done.stderr
    *log, result = done.stdout.splitlines()
    return json.loads(result) | {"warnings": [line for line in log + done.stderr.splitlines() if "[warning" in line]}


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    """With the folders of `crawl-ops up`."""
    plugins = str(CHECKOUT / "plugins")
    return load(CHECKOUT / "dags", tmp_path_factory.mktemp("airflow"), AIRFLOW__CORE__PLUGINS_FOLDER=plugins)


@pytest.fixture(scope="module")
def from_one_call(tmp_path_factory):
    """As in another Airflow, whose plugins folder is empty."""
    folder = tmp_path_factory.mktemp("one_call")
    (folder / "crawl.py").write_text("from crawl_ops.airflow import crawl_dags\ncrawl_dags()")
    return load(folder / "crawl.py", folder)


pytestmark = pytest.mark.xdist_group("dags")


def test_the_dags_load_in_time(loaded):
    assert (loaded["errors"], set(loaded["dags"])) == ({}, BUILT_IN | for_file("watchlist"))
    assert not any(dag["catchup"] or "broken" in dag["title"] for dag in loaded["dags"].values())


def test_each_file_registers_only_its_own_dags(loaded):
    of_settings_files = dict.fromkeys(for_file("watchlist"), "settings_files.py")
    assert loaded["files"] == {name: f"{name}.py" for name in BUILT_IN} | of_settings_files


def test_the_files_and_crawl_dags_give_the_same_dags(loaded, from_one_call):
    assert from_one_call["errors"] == {}
    assert from_one_call["serialized"] == loaded["serialized"]


def test_a_copied_file_needs_no_other_and_takes_its_options(tmp_path):
    for file in (CHECKOUT / "dags").glob("*.py"):
        folder = tmp_path / "dags" / file.stem
        folder.mkdir(parents=True)
        (folder / file.name).write_text(file.read_text().replace("DagOptions()", "DagOptions('web_', pool='p')"))
    copies = load(tmp_path / "dags", tmp_path)
    assert copies["errors"] == {}
    assert set(copies["dags"]) == {f"web_{name}" for name in BUILT_IN | for_file("watchlist")}
    assert {task["pool"] for dag in copies["dags"].values() for task in dag["tasks"].values()} == {"p"}


def test_the_plugin_is_loaded_once_whatever_the_plugins_folder(loaded, from_one_call):
    plugin = {"name": "crawl-ops", "timetables": ["crawl_ops.airflow.backfill_days.BackfillDays"]}
    for airflow in (loaded, from_one_call):
        assert (airflow["plugins"], airflow["plugin_errors"], airflow["warnings"]) == ([plugin], {}, [])


def test_nothing_that_is_shipped_crawls_by_itself(loaded):
    assert {name: dag["schedule"] for name, dag in loaded["dags"].items() if dag["schedule"]} == {
        "revisit": "0 * * * *"
    }


def test_loading_does_no_io_and_imports_no_stage(loaded, from_one_call):
    assert loaded["effects"] == from_one_call["effects"] == []
    heavy = ("crawl_ops.stages", "pyarrow", "pycurl", "resiliparse", "happybase", "hdfs", "sklearn", "bs4", "tantivy")
    assert [name for name in loaded["modules"] if name.startswith(heavy)] == []


def test_the_shape_of_a_round(loaded):
    tasks = loaded["dags"]["crawl"]["tasks"]
    mapped = ["partition.fetch", "partition.parse", "partition.classify", "update", "links"]
    chain = ["inject", "generate", *mapped, "index", "finish", "next_round"]
    assert sorted(tasks) == sorted([*chain, "dedup", "sync"])
    assert tasks["sync"]["after"] == tasks["next_round"]["after"] == ["finish"]
    assert tasks["dedup"]["after"] == tasks["links"]["after"]
    assert "dedup" in tasks["index"]["after"]
    assert tasks["dedup"]["mapped"]
    for before, name in pairwise(chain):
        assert before in tasks[name]["after"]
    assert [name for name in chain if tasks[name]["mapped"]] == mapped
    assert all(task["retries"] >= 2 and task["owner"] == "crawl-ops" for task in tasks.values())


def test_the_form(loaded):
    fields = ["name", "seeds", "scope", "max_depth", "max_pages", "delay", "partitions", "settings"]
    assert loaded["dags"]["crawl"]["params"] == fields


def test_discover_is_a_crawl_with_a_topic(loaded):
    crawl, discover = loaded["dags"]["crawl"], loaded["dags"]["discover"]
    assert discover["tasks"] == crawl["tasks"]
    assert discover["params"] == ["name", "seeds", "topic", "reverse_search", *crawl["params"][2:]]


def test_a_revisit_has_the_tasks_of_a_round(loaded):
    tasks = {name: set(dag["tasks"]) for name, dag in loaded["dags"].items()}
    assert tasks["crawl"] == tasks["crawl_watchlist"] == tasks["revisit"] - {"choose", "start"}
    assert tasks["revisit_watchlist"] == tasks["crawl"] | {"choose"}
    assert tasks["replay"] == tasks["replay_watchlist"] == {"prepare", "analyse", "apply", "sync"}


def test_a_task_builds_its_own_dag_and_those_that_the_file_uses(loaded, tmp_path):
    (tmp_path / "dag.py").write_text("from crawl_ops.airflow import crawl_dags\ncrawl_dags()['rank'].tags.add('mine')")
    in_task = load(tmp_path / "dag.py", tmp_path, _AIRFLOW_PARSING_CONTEXT_DAG_ID="crawl_watchlist")
    assert in_task["dags"] == {name: loaded["dags"][name] for name in ("crawl_watchlist", "rank")}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """As in an Airflow that others use too, with a folder of good and bad files."""
    folder = tmp_path_factory.mktemp("shared")
    example = (CHECKOUT / "include/crawls/watchlist.yaml").read_text()
    files = {
        "daily.yaml": example.replace("# - https://www.example.org/", "- http://127.0.0.1/"),
        "plain.yml": "seeds: http://127.0.0.1/",
        "typo.yaml": "max_dept: 3",
        "torn.yaml": "seeds: [",
        "two words.yaml": "",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    (folder / "dag.py").write_text(
        "from crawl_ops.airflow import crawl_dags\n"
        f"crawl_dags(prefix='web_', pool='p', queue='q', max_processes=3, folder={str(folder)!r})"
    )
    loaded = load(folder / "dag.py", folder)
    assert loaded["errors"] == {}
    return loaded["dags"]


def test_the_dags_can_share_an_airflow(shared):
    assert all(name.startswith("web_") and dag["max_active_tasks"] == 3 for name, dag in shared.items())
    assert {(task["pool"], task["queue"]) for dag in shared.values() for task in dag["tasks"].values()} == {("p", "q")}


def test_a_file_is_revisited_on_its_own_schedule(shared):
    assert (shared["web_revisit_daily"]["schedule"], shared["web_revisit_plain"]["schedule"]) == ("0 6 * * *", None)


def test_a_broken_file_shows_its_error_and_hides_no_dag(shared):
    dags = {name.removeprefix("web_"): dag for name, dag in shared.items()}
    broken = {name for name, dag in dags.items() if dag["title"].endswith("(broken)")}
    assert broken == for_file("typo") | for_file("torn") | {"settings_files"}
    assert set(dags) - broken == BUILT_IN | for_file("daily") | for_file("plain")
    assert "did you mean max_depth?" in dags["revisit_typo"]["description"]
    assert "torn.yaml, line 1: not valid YAML" in dags["crawl_torn"]["description"]
    assert "two words.yaml: a crawl's name" in dags["settings_files"]["description"]


def test_the_runner_keeps_the_order_of_the_crawl_dag(loaded, store, make_site):
    tasks = {name.rpartition(".")[2]: task for name, task in loaded["dags"]["crawl"]["tasks"].items()}
    stages, calls, crawl = tasks.keys() - {"next_round", "sync"}, [], Crawler(store)

    def trace(frame, event, _):
        name = frame.f_code.co_name
        if event == "call" and name in stages and frame.f_globals["__name__"] == f"crawl_ops.stages.{name}":
            calls.append((name, frame.f_locals.get("part")))

    crawl.submit(make_site().url(), make_site().url(), round__partitions=2)
    with crawl.open() as stored:
        number = open_round(stored)
        sys.setprofile(trace)
        try:
            run_round(stored, number)
        finally:
            sys.setprofile(None)
    assert set(calls) == {(name, part) for name in stages for part in ((0, 1) if tasks[name]["mapped"] else (None,))}
    for position, (name, part) in enumerate(calls):
        # Inside the mapped group, a task waits only for its own partition.
        awaited = {each.rpartition(".")[2] for each in tasks[name]["after"]}
        is_grouped = name in ("parse", "classify")
        assert not [later for later in calls[position:] if later[0] in awaited and (later[1] == part or not is_grouped)]
