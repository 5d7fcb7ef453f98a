"""Whatever a body and its headers are, its document can be stored, and no parser fails by accident."""

import codecs
import gzip
import re
import zlib
from contextlib import suppress
from datetime import datetime
from functools import partial

import brotli
import frostwork.encoding
import msgspec
from content.samples import DOCX, ODT, PPTX, XLSX, docx, parse, zipped
from fuzz.mutations import fuzzed, mutated, mutated_text
from hypothesis import given
from hypothesis import strategies as st

from crawl_ops.content.changes.digests import noiseless_digest
from crawl_ops.content.charset import decode
from crawl_ops.content.dates import first_date
from crawl_ops.content.document import Document
from crawl_ops.rounds.page_parser import parsed_page
from crawl_ops.web.content_codings import BadCoding, decoded
from crawl_ops.web.response import Response
from crawl_ops.web.urls import normalize

PAGE = """<!doctype html><head><meta charset=windows-1250><title>Tides</title><base href="/b/">
<meta name=robots content="index"><meta http-equiv=refresh content="3;url='/r'"><link rel=canonical href=c>
<link rel=alternate type=application/rss+xml href=f><link rel=updates href="u?LAST_VISIT=1"></head>
<body><nav><a href="/?q=é">Home</a></nav>
<div aria-hidden=true class=side-menu><main><h1>High water</h1><pre> a\n b</pre>
<table><tr><td>Hull<td><a href=x#y><img alt=Map></a></table></main></div><iframe src=i></iframe><footer>End</footer>"""
STORY = f"""<meta property=og:type content=article><time class=published datetime=2024-03-05>Today</time>
<script type=application/ld+json>{{"@graph": [{{"datePublished": "2024-03-05T10:00:00+01:00", "n": [1.5]}}]}}</script>
<ul><li>one</ul><article><figure><pre>x</pre></figure>
<p>{"The heron waited for a fish. " * 5}<a href=a>b</a>の</article>"""
FORMS = """<form action="/find?a=1" method=GET role=search id=f><label for=q>Title</label><input id=q name=q size=20>
<select name=s multiple><optgroup label=a><option value=1 selected>One<option>Two</select><textarea name=t></textarea>
<input type=radio name=r value=1><button>Search</button></form><table><form method=post><tr><td>Password
<td><input type=password name=p maxlength=8></form></table><input form=f name=z aria-labelledby=q type=image alt=Go>"""
TAGS = [
    f"<{slash}{tag}>"
    for tag in "a b body form frameset h1 label main math nav option pre select svg table td template title".split()  # noqa: SIM905
    for slash in ("", "/")
]
WORD = """<w:document><w:p><w:pStyle w:val="Heading1"/><w:hyperlink r:id="a"><w:t>Tide</w:t><w:tab/></w:hyperlink></w:p>
<mc:Fallback><w:t>again</w:t></mc:Fallback><text:h><text:a xlink:href="/b">Ebb</text:a></text:h></w:document>"""
SHEET = '<s><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c><v>2.5</v></c></row></s>'
SHARED = "<sst><si><t>Port</t></si><si><t>Hull</t></si></sst>"
RELATIONS = '<R><Relationship Id="a" Type="x/hyperlink" Target="http://b.test/"/></R>'
PROPERTIES = '<?xml version="1.0" encoding="UTF-8"?><p><dc:title>T</dc:title><created>2024-03-05</created></p>'
TYPES = ["text/html", "application/xhtml+xml", "application/xml", "text/plain", "application/octet-stream", "", DOCX]


def check(page):
    assert not re.match(r"\w*([Ee]rror|Exception|BadZipFile):", page.error), page.error
    assert "Error:" not in page.warning
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(page), type=Document) == page
    assert msgspec.msgpack.encode(parsed_page("http://a.test/", page, 0, None))
    assert noiseless_digest(page, 0, ())
    for url in filter(None, [*page.links, *page.feeds, page.canonical, page.update_page]):
        assert normalize(url) == url
    assert "\0" not in page.text
    assert "\n" not in page.title


@fuzzed
@given(mutated(PAGE, STORY, FORMS, words=TAGS), st.sampled_from(TYPES[:2]))
def test_html_and_its_forms(body, media_type):
    check(page := parse(body, media_type))
    assert parse(body, media_type, links_only=True).links == page.links


@fuzzed
@given(mutated(PAGE, PAGE.encode("utf-16"), PROPERTIES, WORD, docx("")), st.sampled_from(TYPES))
def test_any_body_under_any_media_type(body, media_type):
    check(parse(body, media_type))


def header(*samples):
    return mutated_text(*samples, encoding="latin-1")


@fuzzed
@given(
    header("text/html; charset=utf-8", 'text/plain;charset="utf-16"'),
    header("otherbot: nofollow, crawl-ops: noindex, unavailable_after: 25 Jun 2010"),
    header('</a>; rel="canonical updates"; title="a,b", <b>; anchor=c; rel=next'),
    header("0; url='/a'"),
)
def test_headers(content_type, robots, link, refresh):
    check(parse(PAGE, content_type, x_robots_tag=robots, link=link, refresh=refresh))


@fuzzed
@given(mutated(WORD), mutated(SHEET), mutated(RELATIONS), mutated(PROPERTIES), st.integers(0, 3))
def test_the_parts_of_office_files(text, sheet, relations, properties, damaged):
    text, sheet, relations, properties = [
        (text, sheet, relations, properties)[n] if n == damaged else sound
        for n, sound in enumerate([WORD, SHEET, RELATIONS, PROPERTIES])
    ]
    packages = {
        DOCX: {"word/document.xml": text, "word/_rels/document.xml.rels": relations, "docProps/core.xml": properties},
        XLSX: {"xl/workbook.xml": "<w/>", "xl/sharedStrings.xml": SHARED, "xl/worksheets/sheet1.xml": sheet},
        PPTX: {"ppt/presentation.xml": "<p/>", "ppt/slides/slide1.xml": text},
        ODT: {"content.xml": text, "meta.xml": properties},
    }
    for media_type, parts in packages.items():
        check(parse(zipped(parts), media_type))


@fuzzed
@given(mutated(docx("<w:p><w:t>Tide</w:t></w:p>", {"docProps/core.xml": PROPERTIES})))
def test_the_zip_of_an_office_file(body):
    check(parse(body, DOCX))


@fuzzed
@given(
    mutated(PAGE, PROPERTIES, PAGE.encode("utf-16-be"), '<meta http-equiv=content-type content="a;charset=sjis">é'),
    st.none() | header("utf-8", "iso-2022-jp", "utf-16", "x-user-defined"),
    st.sampled_from(["html", "xml", "plain"]),
)
def test_charsets(body, declared, syntax):
    text, encoding = decode(body, declared, syntax)
    assert frostwork.encoding.decode(body, encoding).endswith(text)
    assert codecs.lookup(encoding)


@fuzzed
@given(mutated_text("2024-03-05T10:00:00.5+01:00", "Tue, 05 Mar 2024 10:00:00 -0130", "9999/12/31 23:59 UTC"))
def test_dates(text):
    if date := first_date([text]):
        assert datetime.fromisoformat(date).year >= 1699


@fuzzed
@given(
    mutated(
        *(pack(PAGE.encode()) for pack in (partial(gzip.compress, mtime=0), zlib.compress, brotli.compress, bytes))
    ),
    st.lists(st.sampled_from(["gzip", "deflate", "br", "zstd", "none"]), max_size=3),
)
def test_content_codings(body, codings):
    response = Response(200, "OK", [("Content-Type", "text/html"), ("Content-Encoding", ", ".join(codings))])
    with suppress(BadCoding):
        assert len(decoded(response, body, 500)) <= max(501, len(body))
