from benchmarks.peers.report import Result, differences, targets
from benchmarks.usage import Usage


def result(pages, cpu_seconds=1.0, saved=None):
    return Result(Usage(1.0, cpu_seconds, 0, 0), set(pages), len(pages), len(pages) if saved is None else saved)


def test_other_pages_are_reported_even_when_they_are_as_many():
    assert list(differences({"crawl-ops": result("abc"), "wget": result("abc")})) == [
        "Every crawler got the same 3 pages."
    ]
    assert list(differences({"crawl-ops": result("abc"), "scrapy": result("abd"), "wget": result("abc", saved=1)})) == [
        "Unlike crawl-ops, scrapy lacks 1: c",
        "Unlike crawl-ops, scrapy also got 1: d",
        "wget was sent 3 pages, but saved only 1",
    ]


def test_a_target_is_judged_by_the_page_and_only_when_both_crawlers_ran():
    results = {"crawl-ops": result("ab"), "scrapy": result("ab", 5.0), "scrapy-tuned": result("abcd", 1.6)}
    results |= {"few-sites": result("a"), "crawl4ai": result("a", 4.0)}
    tuned, usual, crawl4ai, archive_only, _, one_host = targets(results)

    assert usual.endswith("0.200  met")
    assert tuned.endswith("1.250  MISSED (pages that only one of them got: 2)")
    assert crawl4ai.endswith("0.250  MISSED")
    assert [line.endswith("not measured") for line in (archive_only, one_host)] == [True, True]


def test_memory_and_cores_are_judged_each_by_its_own_run():
    large, busy = Usage(1.0, 1.0, 601_000_000, 0), Usage(1.0, 1.8, 0, 0)
    *_, memory, cores = targets({"crawl-ops": Result(large, {"a"}, 1, 1), "one-host": Result(busy, {"a"}, 1, 1)})

    assert memory.endswith("601  MISSED")
    assert cores.endswith("1.800  met")
