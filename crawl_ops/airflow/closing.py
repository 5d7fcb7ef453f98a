"""The operators that follow every update."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from airflow.sdk import Context, get_current_context

from crawl_ops.airflow.announcements import ANY_CRAWL, Notifiers, announce_changes, deliver_alerts
from crawl_ops.airflow.operators import PartOperator, RoundOperator

if TYPE_CHECKING:
    from crawl_ops.storage.crawl import Crawl

_ALSO_WITH_NO_PARTS = "none_failed_min_one_success"
"""A round with nothing to fetch has no mapped tasks, and must be closed all the same."""


class _ClosingOperator(RoundOperator):
    def __init__(self, *, trigger_rule: str = _ALSO_WITH_NO_PARTS, **kwargs: Any) -> None:
        super().__init__(trigger_rule=trigger_rule, **kwargs)


class _PartOrRoundOperator(PartOperator):
    template_fields: Sequence[str] = ("part", "round")

    def __init__(self, *, part: Any = None, round: Any = None, **kwargs: Any) -> None:
        if (part is None) == (round is None):
            raise ValueError(f"{type(self).__name__} needs either part or round, and not both")
        if round is not None:
            kwargs.setdefault("trigger_rule", _ALSO_WITH_NO_PARTS)
        super().__init__(part=part, **kwargs)
        self.round = round

    def execute(self, context: Context) -> Any:
        return self._run(self.round if self.part is None else self.part)

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> dict[str, int]:
        return self._whole(crawl, reference["round"]) if self.part is None else super()._stage(crawl, reference)

    def _whole(self, crawl: "Crawl", number: int) -> dict[str, int]:
        raise NotImplementedError


class LinksOperator(_PartOrRoundOperator):
    """Brings the inlinks of one partition's hosts up to date, after every update.

    :param part: One item of the output of `GenerateOperator`.
    :param round: Or else the output of `InjectOperator`, for one task that takes the partitions in turn.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.links import links

        return links(crawl, number, part)

    def _whole(self, crawl: "Crawl", number: int) -> dict[str, int]:
        from crawl_ops.stages.links import close_links

        return close_links(crawl, number)


class DedupOperator(_PartOrRoundOperator):
    """Does one partition's share of the search for copies, after every update.

    :param part: One item of the output of `GenerateOperator`.
    :param round: Or else the output of `InjectOperator`, for one task that takes the partitions in turn.
    """

    def _partition(self, crawl: "Crawl", number: int, part: int) -> dict[str, int]:
        from crawl_ops.stages.dedup import dedup

        return dedup(crawl, number, part)

    def _whole(self, crawl: "Crawl", number: int) -> dict[str, int]:
        from crawl_ops.stages.dedup import close_dedup

        return close_dedup(crawl, number)


class IndexOperator(_ClosingOperator):
    """Notes which pages the search index must take in and matches standing queries, after links and dedup.

    It first does what crosses their partitions: it lists the dead addresses, and chooses the originals among copies.

    :param round: The output of `InjectOperator`.
    """

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> dict[str, int]:
        from crawl_ops.stages.dedup import close_dedup
        from crawl_ops.stages.index import index
        from crawl_ops.stages.links import close_links

        number = reference["round"]
        return close_links(crawl, number) | close_dedup(crawl, number) | index(crawl, number)


class FinishOperator(_ClosingOperator):
    """Closes the round after its index, and returns it with its counts.

    It also delivers the alerts of standing queries, and fires `crawl_asset` if a live round found changes.

    :param round: The output of `InjectOperator`.
    :param notifiers: Airflow notifiers, by the names that the setting `watch` uses.
    """

    def __init__(self, *, notifiers: Notifiers | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.notifiers = notifiers or {}
        self.outlets = [*self.outlets, ANY_CRAWL]

    def _stage(self, crawl: "Crawl", reference: Mapping[str, Any]) -> dict[str, Any]:
        from crawl_ops.stages.finish import finish

        context, number = get_current_context(), reference["round"]
        done = finish(crawl, number)
        deliver_alerts(crawl, self.notifiers, context)
        announce_changes(crawl, number, done.changes, context)
        counts = {"fetched": done.fetched, "bytes": done.bytes, "total_pages": done.totals.pages}
        return {**reference, **counts, "changes": done.changes}
