"""Runs the stages in this process."""

from concurrent.futures import ThreadPoolExecutor

from crawl_ops.queries.exports import EXPORTS
from crawl_ops.queries.reasons import Explainer
from crawl_ops.queries.searching import search_crawl
from crawl_ops.queries.status import status
from crawl_ops.rounds.opening import open_round
from crawl_ops.rounds.submit import request, submit
from crawl_ops.runner.round import in_this_thread, run_round
from crawl_ops.settings.changes import Changes
from crawl_ops.stages.fetch import fetch
from crawl_ops.storage.crawl import Crawl


def changes(settings):
    return Changes({key.replace("__", "."): value for key, value in settings.items()})


class Crawler:
    """Settings are keywords, with `__` for a dot. There is no delay unless one is given."""

    def __init__(self, store, name="test", **always):
        self.store, self.name, self.always = store, name, always

    def __call__(self, *seeds_to_add, **settings):
        self.submit(*seeds_to_add, **settings)
        return self.run()

    def submit(self, *seeds_to_add, **settings):
        given = changes({"fetch__delay": 0} | self.always | settings)
        submit(self.store, self.name, seeds_to_add, given, self._refuse).tables.close()

    def revisit(self, kind="asked", **settings):
        with self.open() as crawl:
            request(crawl, changes(settings), revisit=kind)
        return self.run()

    def open(self):
        return Crawl(self.store, self.name)

    def run(self):
        with self.open() as crawl:
            while number := open_round(crawl):
                assert number < 200, "the rounds never end"
                self.run_round(crawl, number)
        return self

    def run_round(self, crawl, number):
        """Fetches side by side in threads, so that what a test has patched stays in force."""

        def fetch_part(part):
            with self.open() as own:
                fetch(own, number, part)

        def start(work, crawl, *numbers):
            return threads.submit(fetch_part, numbers[1]) if work is fetch else in_this_thread(work, crawl, *numbers)

        with ThreadPoolExecutor(8) as threads:
            run_round(crawl, number, start)

    def rows(self, table):
        with self.open() as crawl:
            return list(EXPORTS[table].rows(crawl))

    def titles(self):
        return {row["url"]: row["title"] for row in self.rows("pages")}

    def pages(self):
        return {row["url"]: row for row in self.rows("pages")}

    def search(self, query, **filters):
        with self.open() as crawl:
            return [hit.url for hit in search_crawl(crawl, query, **filters).hits]

    def why(self, url):
        with self.open() as crawl:
            return Explainer(crawl).why(url)

    def status(self):
        with self.open() as crawl:
            return status(crawl)

    def _refuse(self, bad):
        raise AssertionError(str(bad))
