"""One operator for each stage up to update. Only names and counts pass between them.

The stages are imported when a task runs, since the DAG processor imports this file again and again.
"""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from airflow.providers.common.compat.sdk import AirflowFailException, AirflowSkipException
from airflow.sdk import Context

from crawl_ops.airflow.links import RoundLink
from crawl_ops.airflow.secrets import connection_fields
from crawl_ops.airflow.stores import task_store
from crawl_ops.airflow.tasks import CrawlOperator, most_mapped, plain_failures, task_key
from crawl_ops.fetch.access.secrets import looking_in
from crawl_ops.text import printable

if TYPE_CHECKING:
    from crawl_ops.frontier.seed_files import BadSeed
    from crawl_ops.stages.generate import Partition
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import Store

_LONGEST_LABEL = 250
"""Airflow's column for a mapped task's label holds no more, which PostgreSQL and MySQL enforce."""

log = logging.getLogger(__name__)


class InjectOperator(CrawlOperator):
    """Creates the crawl if it is new, adds seeds, changes settings, and opens a round or joins the open one.

    It returns the round, and is skipped when the crawl is paused or has nothing to do.

    :param name: The crawl's name.
    :param seeds: URLs to add, or files or folders of them on the worker.
    :param settings: The settings to change, nested or with dotted keys. The others keep their stored values.
    """

    template_fields: Sequence[str] = ("name", "seeds", "settings")
    operator_extra_links = (RoundLink(),)

    def __init__(self, *, name: Any, seeds: Any = None, settings: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.name = name
        self.seeds = seeds
        self.settings = settings

    def execute(self, context: Context) -> dict[str, Any]:
        from crawl_ops.queries.status import status
        from crawl_ops.rounds.dag_notes import note_run
        from crawl_ops.rounds.opening import round_for
        from crawl_ops.stages.inject import inject

        key = task_key(context)
        with plain_failures(), self._open(task_store(), key, context) as crawl:
            number = round_for(crawl, key)
            if number is None:
                now = status(crawl)
                raise AirflowSkipException(f"No round to run: {crawl.name} is {now.state}; {now.detail}")
            note_run(crawl, self.dag_id, context["dag_run"].run_id, number)
            with looking_in(connection_fields):  # Reverse search goes through the proxy too.
                inject(crawl, number)
            return {"crawl": crawl.name, "id": crawl.id, "round": number}

    def _open(self, store: "Store", key: str, context: Context) -> "Crawl":
        return self._submit(store, key, self.name, self.seeds, self.settings)

    def _submit(self, store: "Store", key: str, name: Any, seeds: Any, settings: Any) -> "Crawl":
        from crawl_ops.rounds.opening import has_round
        from crawl_ops.rounds.submit import submit
        from crawl_ops.settings.changes import from_mapping, seed_entries
        from crawl_ops.storage.crawl import Crawl

        # A task that is cleared later must not put its old settings back.
        if Crawl.exists(store, name) and has_round(crawl := Crawl(store, name), key):
            return crawl
        return submit(store, name, seed_entries(seeds), from_mapping(settings), report_bad_seed)


def report_bad_seed(bad: "BadSeed") -> None:
    # Whoever can trigger a DAG can name any file on the worker, so its lines stay out of the log.
    log.warning("Bad seed: %s", f"{bad.place}: {bad.reason}" if bad.from_file else bad)


class _StageOperator(CrawlOperator):
    operator_extra_links = (RoundLink(),)

    def _run(self, reference: Any) -> Any:
        from crawl_ops.storage.crawl import Crawl

        if reference is None:
            raise AirflowSkipException("No round was opened")
        if not isinstance(reference, Mapping) or not {"crawl", "id", "round"} <= reference.keys():
            raise AirflowFailException("expected the output of InjectOperator, or an item of that of GenerateOperator")
        with plain_failures(), Crawl(task_store(), reference["crawl"], reference["id"]) as crawl:
            return self._stage(crawl, reference)

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> Any:
        raise NotImplementedError


class RoundOperator(_StageOperator):
    template_fields: Sequence[str] = ("round",)

    def __init__(self, *, round: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.round = round

    def execute(self, context: Context) -> Any:
        return self._run(self.round)


class PartOperator(_StageOperator):
    """The base of the operators that are mapped over partitions."""

    template_fields: Sequence[str] = ("part",)

    def __init__(self, *, part: Any, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.part = part

    def execute(self, context: Context) -> Any:
        return self._run(self.part)

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> dict[str, int]:
        counts = Counter[str]()
        for part in (reference["part"], *reference.get("other_parts", ())):
            counts.update(self._partition(crawl, reference["round"], part))
        return dict(counts)

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        raise NotImplementedError


class GenerateOperator(RoundOperator):
    """Picks the round's URLs and returns its partitions, to map the next six operators over.

    If there are more than Airflow's `[core] max_map_length`, an item stands for several, which its tasks take in turn.

    :param round: The output of `InjectOperator`.
    """

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> list[dict[str, Any]]:
        from crawl_ops.stages.generate import generate

        return [{**reference, **item} for item in mapped_items(generate(crawl, reference["round"]), most_mapped())]


def mapped_items(partitions: Sequence["Partition"], most: int) -> list[dict[str, Any]]:
    """Deals the partitions out to at most `most` items. Each is labelled with the hosts of its first partition."""
    shares = [partitions[first::most] for first in range(min(most, len(partitions)))]
    return [
        {
            "part": share[0].part,
            "other_parts": [partition.part for partition in share[1:]],
            "hosts": printable(share[0].hosts, _LONGEST_LABEL - len("…")),
            "urls": sum(partition.urls for partition in share),
        }
        for share in shares
    ]


class _ParsingOperator(PartOperator):
    def __init__(self, *, parse_processes: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.parse_processes = parse_processes


class FetchOperator(_ParsingOperator):
    """Fetches one partition into WARC files, and parses pages meanwhile. Returns the number of URLs of each status.

    :param part: One item of the output of `GenerateOperator`.
    :param parse_processes: The most processes that parse side by side. By default, the partition's share of the cores.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.fetch import fetch

        with looking_in(connection_fields):
            return fetch(crawl, number, part, processes=self.parse_processes)


class ParseOperator(_ParsingOperator):
    """Parses the pages that one partition's fetch has left unparsed, and stores the results for all.

    :param part: One item of the output of `GenerateOperator`.
    :param parse_processes: The most processes that parse side by side. By default, one for each core.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.parse import parse

        return parse(crawl, number, part, self.parse_processes)


class ClassifyOperator(PartOperator):
    """Gives a category to each page that one partition parsed. Returns the number of pages in each.

    :param part: One item of the output of `GenerateOperator`.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.classify import classify

        return classify(crawl, number, part)


class UpdateOperator(PartOperator):
    """Writes one partition's share of the round into the tables. It must come after every partition is classified.

    :param part: One item of the output of `GenerateOperator`.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.update import update

        return update(crawl, number, part)
