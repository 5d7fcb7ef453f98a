import os
import signal
import time
from contextlib import closing

import psutil
import pytest

from crawl_ops.content.sandbox.process_pool import ProcessPool


def work(item):
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "exit":
        os._exit(3)
    time.sleep({"hang": 60, "slow": 0.2}.get(item, 0))
    return f"{item} {os.getpid()}".encode()


def run(batches, processes, seconds=30):
    with closing(ProcessPool(work, lambda item, reason: f"{item} {reason}".encode(), seconds)) as forks:
        return [result.decode().split(" ", 1) for result in forks.map(batches, processes)]


def test_results_keep_their_order_though_several_processes_make_them():
    batches = [["slow", "a"], *([str(n)] for n in range(30))]
    items, processes = zip(*run(batches, processes=3), strict=True)
    assert list(items) == [item for batch in batches for item in batch]
    assert len(set(processes) - {str(os.getpid())}) == 3
    assert not any(psutil.pid_exists(int(pid)) for pid in processes)


@pytest.mark.parametrize(
    ("item", "reason"),
    [
        ("crash", "ended its process (Killed"),
        ("exit", "ended its process (exit status 3)"),
        ("hang", "took more than 1 s"),
    ],
)
def test_an_item_that_ends_its_process_costs_only_itself(item, reason):
    results = dict(run([["a", item, "b"], ["c"]], processes=2, seconds=1))
    assert results.pop(item).startswith(reason)
    assert [name for name, pid in results.items() if pid.isdigit()] == ["a", "b", "c"]


def test_an_urgent_item_does_not_wait_for_a_batch():
    with closing(ProcessPool(work, lambda item, reason: reason.encode(), 10)) as forks:
        forks.submit(["hang"])
        assert forks.collect(1, 0) == []
        assert forks.one("a").startswith(b"a ")
        assert forks.collect(1, 0) == []
        assert [batch.is_retry for batch in forks._batches] == [False]


def test_a_process_that_was_added_for_one_item_can_be_given_up():
    with closing(ProcessPool(lambda _: str(os.getpid()).encode(), None, 10)) as forks:
        forks.submit([1])
        forks._start(1)
        extra = int(forks.one(2))
        (usual,) = map(int, forks.map([], 1))
        forks.shrink(1)
        assert (psutil.pid_exists(extra), int(forks.one(3))) == (False, usual)
