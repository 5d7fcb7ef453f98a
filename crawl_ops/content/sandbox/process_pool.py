"""Runs a function on many items in forked processes. One that hangs, crashes or fills memory costs only itself."""

import errno
import gc
import os
import pickle
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import Generic, TypeVar

from crawl_ops.content.sandbox import limits

Item = TypeVar("Item")
_BATCHES_AHEAD = 4
"""How many batches `map` may queue for each process while an earlier one is awaited."""
_FORKING = threading.Lock()
"""Another thread's fork must not inherit a fork's own end of its pipe, which would then outlive it."""


class _Fork(Generic[Item]):
    """One worker process. It shares the open connections of this process, and so must touch no store."""

    def __init__(self, work: Callable[[Item], bytes], seconds: float, keeps_connections: bool) -> None:
        with _FORKING:
            self.connection, theirs = socket.socketpair()
            if pid := os.fork():
                self._pid = pid
                theirs.close()
                self.connection.setblocking(True)
                self.answers = self.connection.makefile("rb")
                return
        try:
            self.connection.close()
            if not keeps_connections:
                limits.drop_connections()
            _serve(theirs, work, seconds)
        except MemoryError:
            os._exit(errno.ENOMEM)
        finally:
            os._exit(1)

    def end(self) -> int:
        """Kills it, and returns its exit status, or the signal that ended it as a negative number."""
        os.kill(self._pid, signal.SIGKILL)
        self.answers.close()
        self.connection.close()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


def _serve(connection: socket.socket, work: Callable[[Item], bytes], seconds: float) -> None:
    gc.freeze()  # Collecting would write to every shared page of memory, and so copy it.
    limits.confine()
    connection.setblocking(True)
    batches = connection.makefile("rb")
    while True:
        results = []
        for item in pickle.load(batches):
            signal.setitimer(signal.ITIMER_REAL, seconds)
            results.append(work(item))
        signal.setitimer(signal.ITIMER_REAL, 0)
        connection.sendall(pickle.dumps(results))


@dataclass(eq=False)
class _Batch(Generic[Item]):
    items: list[Item]
    is_retry: bool = False
    is_sent: bool = False
    results: list[bytes] | None = None


class ProcessPool(Generic[Item]):
    """Confined processes that run `work` on items, with `seconds` for each.

    They are forked when first needed. If an item costs its process, `failed` is called here with the item and the
    reason, and gives the result instead.
    """

    def __init__(
        self,
        work: Callable[[Item], bytes],
        failed: Callable[[Item, str], bytes],
        seconds: float,
        keeps_connections: bool = True,
    ) -> None:
        self._work, self._failed, self._seconds, self._keeps_connections = work, failed, seconds, keeps_connections
        self._idle: list[_Fork[Item]] = []
        self._busy: dict[socket.socket, tuple[_Fork[Item], _Batch[Item]]] = {}
        self._batches: list[_Batch[Item]] = []

    @property
    def pending(self) -> int:
        """The number of batches whose results `collect` has yet to return."""
        return len(self._batches)

    def submit(self, items: list[Item]) -> None:
        """Queues a batch, which `collect` starts. If it fails, its items are tried again one by one."""
        self._batches.append(_Batch(items))

    def collect(self, processes: int, seconds: float | None = None) -> list[bytes]:
        """Returns the results that are next in order, if any. It waits at most `seconds` for a batch to end."""
        self._start(processes)
        self._await_batches(seconds)
        self._start(processes)
        results = []
        while self._batches and (done := self._batches[0].results) is not None:
            results += done
            del self._batches[0]
        return results

    def map(self, batches: Iterable[list[Item]], processes: int) -> Iterator[bytes]:
        """Yields each item's result, in order."""
        for batch in batches:
            self.submit(batch)
            yield from self.collect(processes, 0)
            while self.pending >= _BATCHES_AHEAD * processes:
                yield from self.collect(processes)
        while self.pending:
            yield from self.collect(processes)

    def one(self, item: Item) -> bytes:
        """Returns one item's result, after a single try in the idle process that was used last, or in a new one."""
        results = self._receive(self._send([item]))
        return self._failed(item, self._reason(results)) if isinstance(results, int) else results[0]

    def shrink(self, processes: int) -> None:
        """Ends idle processes while there are more than so many in all."""
        while self._idle and len(self._idle) + len(self._busy) > processes:
            self._idle.pop(0).end()

    def close(self) -> None:
        """Ends all the processes. The pool forks new ones if it is used again."""
        for fork in (*self._idle, *(fork for fork, _ in self._busy.values())):
            fork.end()
        self._idle, self._busy, self._batches = [], {}, []

    def _start(self, processes: int) -> None:
        for batch in self._batches:
            if len(self._busy) < processes and not batch.is_sent:
                fork, batch.is_sent = self._send(batch.items), True
                self._busy[fork.connection] = fork, batch

    def _await_batches(self, seconds: float | None) -> None:
        for connection in self._busy.keys() & wait(self._busy, seconds) if self._busy else ():
            self._end(*self._busy.pop(connection))

    def _end(self, fork: _Fork[Item], batch: _Batch[Item]) -> None:
        if not isinstance(results := self._receive(fork), int):
            batch.results = results
        elif batch.is_retry:
            batch.results = [self._failed(batch.items[0], self._reason(results))]
        else:
            # A second try also spares an item whose process was killed or suspended by someone else.
            at = self._batches.index(batch)
            self._batches[at : at + 1] = [_Batch([item], is_retry=True) for item in batch.items]

    def _reason(self, status: int) -> str:
        if status == -signal.SIGALRM:
            return f"took more than {self._seconds:g} s"
        if status == -signal.SIGVTALRM:
            return "took too long for markup of that size, which may be nested too deep or have too many attributes"
        if status == errno.ENOMEM:
            return f"needed more than {limits.memory_allowed()}"
        return f"ended its process ({signal.strsignal(-status) if status < 0 else f'exit status {status}'})"

    def _send(self, batch: list[Item]) -> _Fork[Item]:
        fork = self._idle.pop() if self._idle else _Fork(self._work, self._seconds, self._keeps_connections)
        with suppress(OSError):  # It shows when the answer is due.
            fork.connection.sendall(pickle.dumps(batch))
        return fork

    def _receive(self, fork: _Fork[Item]) -> list[bytes] | int:
        """Returns a batch's results, or the exit status of a process that has ended."""
        self._idle.append(fork)  # Already, so that `close` ends it after an interrupt.
        try:
            results: list[bytes] = pickle.load(fork.answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            return self._idle.pop().end()
        return results


def cores() -> int:
    """Returns the number of CPU cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
