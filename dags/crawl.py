"""The `crawl` DAG. A run is one round, which triggers the next.

    inject → generate → partition[ fetch → parse → classify ] → update[ ] → links[ ], dedup[ ] → index → finish
    finish → next_round, sync

Each file of this folder works alone, in the DAG folder of any Airflow that has crawl-ops installed. The other DAGs and
`crawl_round` take `round_tasks` from the installed package's copy of this file.
"""

from typing import Any

from airflow.sdk import DAG, task_group

from crawl_ops.airflow import (
    ClassifyOperator,
    DagOptions,
    DedupOperator,
    FetchOperator,
    FinishOperator,
    FormInjectOperator,
    GenerateOperator,
    IndexOperator,
    InjectOperator,
    LinksOperator,
    NextRoundOperator,
    Notifiers,
    ParseOperator,
    SyncOperator,
    UpdateOperator,
    crawl_form,
    is_imported,
)

DOC = """\
Trigger this DAG with a name and seed URLs. Each run is one round, mapped over partitions of hosts, and it triggers the
next until nothing is left or a limit is met.

The logs of `fetch` give each URL's outcome, and those of `update` say which links were skipped and why. To continue a
crawl, or to change its settings, trigger it again under the same name.
"""
HOSTS_LABEL = "{{ ti.task.part['hosts'] }}"  # On Airflow 3.1, a bare `task` has its fields unrendered.


def crawl(options: DagOptions) -> DAG:
    """Builds the DAG: inject, the rest of a round, the trigger of the next round, and the sync of sinks and search."""
    description = "Crawls sites: one run for each round, which triggers the next"
    with options.dag("crawl", description, doc_md=DOC, params=crawl_form()) as dag:
        # Stores the form's seeds and settings, and opens a round.
        inject = FormInjectOperator(task_id="inject")
        finish = round_tasks(inject, options.notifiers)
        NextRoundOperator(task_id="next_round", name="{{ params.name }}", round=finish.output)
        # Beside the next round, so that neither a sink nor the search index can hold up the crawl.
        finish >> SyncOperator(task_id="sync", name="{{ params.name }}")
    return dag


def round_tasks(inject: InjectOperator, notifiers: Notifiers | None) -> FinishOperator:
    """Adds the tasks of a round after `inject`, and returns the last. That one sends alerts to `notifiers`."""
    # Picks the URLs to fetch, and splits them into partitions by host.
    generate = GenerateOperator(task_id="generate", round=inject.output)

    # A mapped group lets a partition be parsed while slower ones are still fetching.
    @task_group
    def partition(part: Any) -> ClassifyOperator:
        fetch = FetchOperator(task_id="fetch", part=part, map_index_template=HOSTS_LABEL)
        parse = ParseOperator(task_id="parse", part=part, map_index_template=HOSTS_LABEL)
        classify = ClassifyOperator(task_id="classify", part=part, map_index_template=HOSTS_LABEL)
        fetch >> parse >> classify
        return classify

    partitions = partition.expand(part=generate.output)
    # Writes pages and new URLs to the tables. It waits for every partition, since any may link to its hosts.
    update = UpdateOperator.partial(task_id="update", map_index_template=HOSTS_LABEL).expand(part=generate.output)
    # Inlinks are split by host, and the search for copies by a hash of the pages' signatures.
    links = LinksOperator.partial(task_id="links", map_index_template=HOSTS_LABEL).expand(part=generate.output)
    dedup = DedupOperator.partial(task_id="dedup", map_index_template=HOSTS_LABEL).expand(part=generate.output)
    # Chooses the originals among the copies that were found, and notes what search must take in.
    index = IndexOperator(task_id="index", round=inject.output)
    finish = FinishOperator(task_id="finish", round=inject.output, notifiers=notifiers)

    partitions >> update >> [links, dedup] >> index >> finish
    return finish


# Set prefix, pool, queue, max_processes or notifiers here, as in DagOptions(pool="crawling").
if not is_imported(__name__):
    crawl(DagOptions())
