"""The Parquet files that parse and classify write."""

import io
import random

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from more_itertools import chunked

from crawl_ops.errors import CrawlError
from crawl_ops.queries import export_files, formats
from crawl_ops.queries.exports import Filters
from crawl_ops.storage import parquet
from crawl_ops.storage.parquet import read_parquet, write_parquet
from crawl_ops.storage.records.parsed import ParsedPage
from crawl_ops.storage.tables import sqlite
from support.crawling import Crawler
from support.sites import article, prose


@pytest.fixture
def segment(store):
    crawler = Crawler(store)
    crawler.submit("http://127.0.0.1/")
    with crawler.open() as crawl:
        yield crawl.segment(1)


def page(number, text=""):
    return ParsedPage(f"http://127.0.0.1/{number}", [], [], number, None, "text/html", text=text)


def write(segment, pages):
    write_parquet(segment, "parsed", 0, ParsedPage, pages)


def read(segment, kind=ParsedPage):
    return [each for batch in read_parquet(segment, "parsed", 0, kind) for each in batch]


def test_a_column_that_older_files_lack_reads_as_its_default(segment):
    older = msgspec.defstruct("Older", [(field.name, field.type) for field in msgspec.structs.fields(ParsedPage)[:6]])
    write_parquet(segment, "parsed", 0, older, [older(*msgspec.structs.astuple(page(n))[:6]) for n in range(3)])
    assert read(segment) == [page(0), page(1), page(2)]
    assert [each.headings for each in read(segment, msgspec.defstruct("Headings", ["headings"]))] == ["[]"] * 3


def test_a_column_with_no_default_must_be_there(segment):
    only_url = msgspec.defstruct("OnlyUrl", [("url", str)])
    write_parquet(segment, "parsed", 0, only_url, [only_url("http://127.0.0.1/")])
    with pytest.raises(CrawlError, match="has no column links"):
        read(segment)


def file_name(segment, number):
    return segment.locate(f"parsed/0000-{number:04}.parquet")


@pytest.mark.parametrize(("pages", "files"), [(0, 1), (3, 1), (4, 2), (9, 3)])
def test_the_reader_need_not_know_how_long_the_writer_made_its_files(segment, monkeypatch, pages, files):
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "_ROW_GROUP", 3)
        patch.setattr(parquet, "_PAGES_PER_FILE", 3)
        write(segment, map(page, range(pages)))
    assert read(segment) == list(map(page, range(pages)))
    assert len(segment.files.list(segment.locate("parsed"))) == files
    segment.files.delete(file_name(segment, files - 1))
    with pytest.raises(CrawlError, match=f"0000-{files - 1:04}.parquet is missing"):
        read(segment)


def commit_in_format_1(segment, number, pages):
    content = io.BytesIO()
    table = pa.Table.from_pylist([msgspec.structs.asdict(each) for each in [page(0), *pages]])
    pq.write_table(table.slice(1), content)
    segment.files.commit(file_name(segment, number), content.getvalue())


@pytest.mark.parametrize("in_last", [0, 7])
def test_in_format_1_a_short_file_is_the_last(segment, in_last):
    pages = list(map(page, range(5000 + in_last)))
    commit_in_format_1(segment, 0, pages[:5000])
    with pytest.raises(CrawlError, match=r"0000-0001\.parquet is missing"):
        read(segment)
    commit_in_format_1(segment, 1, pages[5000:])
    assert read(segment) == pages


@pytest.fixture
def small_bounds(monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_BYTES", 4000)
    monkeypatch.setattr(parquet, "_FILE_BYTES", 3000)


def noise(number, size):
    return page(number, random.Random(number).randbytes(size // 2).hex())


def test_batches_are_bounded_in_bytes_and_not_characters(segment):
    pages = [page(number, "鷺" * 500_000) for number in range(5)]
    write(segment, pages)
    assert list(read_parquet(segment, "parsed", 0, ParsedPage)) == [pages[:2], pages[2:4], pages[4:]]


@pytest.mark.usefixtures("small_bounds")
@pytest.mark.parametrize(("first", "second"), [(1500, 1500), (1500, 0), (1500, 5000), (5000, 300), (0, 5000)])
@pytest.mark.parametrize("is_cut_off", [False, True])
def test_attempts_whose_pages_differ_in_size_store_each_page_once(segment, first, second, is_cut_off):
    write(segment, (noise(number, first) for number in range(20)))
    files = len(segment.files.list(segment.locate("parsed")))
    assert (files > 2) == bool(first)
    for number in range(2, files) if is_cut_off else ():
        segment.files.delete(file_name(segment, number))
    pages = (noise(number, second) for number in range(20))
    write(segment, pages)
    assert [each.url for each in read(segment)] == [page(number).url for number in range(20)]
    assert next(pages, None) is None


def test_large_pages_keep_their_own_categories_and_are_all_exported(store, site, request, monkeypatch):
    paths = site.grow(8)
    topics = ["The striker scored a goal in the football match. ", "The doctor treated the patient in the hospital. "]
    for number, path in enumerate(paths):
        site.routes[path] = article(path, *paths, body=topics[number % 2] * 30 + prose(number, 100))

    def categories(crawler):
        return {row["url"]: (row["category"], row["confidence"]) for row in crawler.rows("pages")}

    expected = categories(Crawler(store, "whole")(site.url()))
    assert len({category for category, _ in expected.values()}) > 1
    request.getfixturevalue("small_bounds")
    crawler = Crawler(store, "cut")(site.url())
    assert categories(crawler) == expected

    with crawler.open() as crawl:
        counted = [io.BytesIO(content) for _, content in export_files.parquet_shards(crawl, "pages", Filters(), 4)]
    assert [pq.read_table(shard)["url"].to_pylist() for shard in counted] == list(chunked(expected, 4))

    monkeypatch.setattr(sqlite, "COLUMN_BYTES", 1)
    monkeypatch.setattr(formats, "_ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(export_files, "_SHARD_BYTES", 1000)
    with crawler.open() as crawl:
        shards = [io.BytesIO(content) for _, content in export_files.parquet_shards(crawl, "pages", Filters(), 100)]
    assert 1 < len(shards) < pq.ParquetFile(shards[0]).num_row_groups * len(shards)
    assert [url for shard in shards for url in pq.read_table(shard)["url"].to_pylist()] == list(expected)
