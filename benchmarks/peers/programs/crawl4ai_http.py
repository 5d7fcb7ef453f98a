"""Crawl4AI's HTTP crawler, with no browser, as its guide to deep crawling has it. It saves titles and Markdown."""

# It runs in the peers' environment, which mypy does not see.
# mypy: disable-error-code="import-not-found"

import asyncio
import json
import sys
from pathlib import Path
from typing import TextIO
from urllib.parse import urlsplit

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy
from crawl4ai.content_scraping_strategy import LXMLWebScrapingStrategy
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, ContentTypeFilter, DomainFilter, FilterChain
from crawl4ai.models import AsyncCrawlResponse


def drop_xml_declaration(response: AsyncCrawlResponse) -> None:
    """Without a browser, Crawl4AI 0.9.5 gets neither text nor links from an XHTML page that starts with one."""
    if response.html.startswith("<?xml"):
        response.html = response.html.partition("?>")[2]


async def crawl_site(crawler: AsyncWebCrawler, seed: str, pages: TextIO) -> None:
    filters = [DomainFilter(allowed_domains=[urlsplit(seed).hostname]), ContentTypeFilter(allowed_types=["text/html"])]
    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(max_depth=sys.maxsize, filter_chain=FilterChain(filters)),
        scraping_strategy=LXMLWebScrapingStrategy(),
        check_robots_txt=True,
        cache_mode=CacheMode.BYPASS,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async for page in await crawler.arun(seed, config=config):
        # Not `success`, which is also false for a short page that it has converted but takes for a refusal.
        if page.markdown and not page.markdown.startswith("Crawl4AI Error"):
            title = page.metadata.get("title")
            print(json.dumps({"url": page.url, "title": title, "markdown": page.markdown.raw_markdown}), file=pages)


async def crawl(seeds: list[str], pages: TextIO) -> None:
    http = AsyncHTTPCrawlerStrategy()
    http.set_hook("after_request", drop_xml_declaration)
    async with AsyncWebCrawler(http, BrowserConfig(verbose=False)) as crawler:
        await asyncio.gather(*(crawl_site(crawler, seed, pages) for seed in seeds))


if __name__ == "__main__":
    with Path("pages.jsonl").open("w") as file:
        asyncio.run(crawl(sys.argv[1:], file))
