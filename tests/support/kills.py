"""Kills a running command in a chosen stage. It knows the stage only from the files that the crawl has committed."""

import os
import signal
import time
from collections import Counter

from support.command import session_members, wait_for

STAGES = ("inject", "generate", "fetch", "parse", "classify", "update", "links", "dedup", "index", "finish")
_PER_PARTITION = {"fetch": "fetched", "parse": "found", "classify": "classified", "update": "updated"}
_PER_ROUND = {"links": "linked", "dedup": "deduplicated", "index": "index-update", "finish": "done.json"}


class Killer:
    def __init__(self, stored, random):
        self._stored, self._random, self._round = stored, random, 1
        self._lasts = dict.fromkeys(STAGES, 0.03)
        """A guess at how long each takes, which a late kill corrects."""

    def position(self):
        """The round, and the first stage in it that has not ended for every partition: None between rounds."""
        while self._stored.segment(self._round).has("done.json"):
            self._round += 1
        segment = self._stored.segment(self._round)
        names = set(segment.files.list(segment.path))
        for stage, name in ((None, "plan.json"), ("inject", "injected.json"), ("generate", "lists")):
            if name not in names:
                return self._round, stage
        parts = len(segment.load("lists", dict)["parts"])
        for stage, name in _PER_PARTITION.items():
            if len(segment.numbers(name)) < parts:
                # Until it has a log, its worker is only starting.
                return self._round, stage if stage != "fetch" or names & {"logs", "fetched"} else "generated"
        # The partitions of dedup start before those of links, and one with nothing to do leaves no file.
        if not names & {"inlinked", "linked"} and len(segment.numbers("matched")) < parts:
            return self._round, "dedup"
        return self._round, next((stage for stage, name in _PER_ROUND.items() if name not in names), None)

    def kill_in(self, process, wanted, begun_at):
        """Some time after the process has entered that stage. Returns where it died, or None if it ended first."""
        looked_at = time.thread_time()
        while (now := self.position()) == begun_at or now[1] != wanted:
            if process.poll() is not None:
                assert process.returncode == 0
                return None
            # Looking must leave the command some CPU, also where it takes requests to a server.
            time.sleep((time.thread_time() - looked_at) * (10 if now == begun_at else 1))
            looked_at = time.thread_time()
        time.sleep(self._random.uniform(0, self._lasts[wanted]))
        if not kill(process):
            return None
        died_at = self.position()
        self._lasts[wanted] *= 1.5 if died_at == now else 0.25
        return died_at[1] if died_at[1] in STAGES else "between stages"

    def least_hit(self, hits: Counter, stages):
        return self._random.choice([stage for stage in stages if hits[stage] == min(hits[each] for each in stages)])


def kill(process):
    """False if it had just ended."""
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() in (0, -signal.SIGKILL)
    wait_for(lambda: not session_members(process), every=0.005)
    return process.returncode != 0
