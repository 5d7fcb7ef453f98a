"""The process that workers are forked from. This imports little, so that a command can start it before all else."""

import multiprocessing
import os
import signal
from multiprocessing import forkserver, resource_tracker
from multiprocessing.context import BaseContext


def start_fork_server() -> BaseContext:
    """Starts the server unless it is running, and returns its context without waiting for it."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads only spin, on products as small as ours.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Its own pool holds on to some 40 MB.
    # A plain fork would carry open database connections along, which neither SQLite nor Thrift survives.
    context = multiprocessing.get_context("forkserver")
    # Each worker runs the command's script again, and so imports its module.
    context.set_forkserver_preload(["crawl_ops.cli.main", "crawl_ops.runner.preload"])
    resource_tracker.ensure_running()  # It lifts the mask when it starts.
    # Only this process answers Ctrl-C. The fork server and its workers inherit a mask that hides it from the start.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    forkserver.ensure_running()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    return context
