"""Markdown is checked by what a CommonMark reader makes of it."""

import re

import pytest
from content.samples import parse
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from crawl_ops.content.blocks import CODE, EMPHASIS, STRONG, STRUCK, Heading, ListBlock, Paragraph, Quote, Span, Table
from crawl_ops.content.markdown import to_markdown

READER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *"ab1 .!#>-+*_`~|\\[]()<&;:=",
    "<b>",
    "&amp;",
    "1. ",
    "---",
    "[a](b)",
    "![",
    "```",
    "<!--",
    "é",
    "http://a.test",
]
SPANS = st.lists(
    st.builds(
        Span,
        st.lists(st.sampled_from(PIECES), min_size=1, max_size=5).map("".join),
        st.sampled_from([0, 0, 0, STRONG, EMPHASIS, STRONG | EMPHASIS, CODE, CODE | STRONG, STRUCK, STRUCK | STRONG]),
        st.sampled_from(["", "", "http://a.test/(x)&amp;", "javascript:go()"]),
    ),
    min_size=1,
    max_size=4,
)
HOLDERS = {
    "p": Paragraph,
    "h2": lambda spans: Heading(2, spans),
    "ul li": lambda spans: ListBlock([[Paragraph(spans)]]),
    "blockquote p": lambda spans: Quote([Paragraph(spans)]),
    "table thead tr th": lambda spans: Table([[spans]], has_header=True),
}


def shown(markup):
    return READER.render(parse(markup).markdown).replace("\n<", "<").replace(">\n", ">")


def cells(markup):
    return [re.findall(r"<t[dh]>(.*?)</t[dh]>", row) for row in shown(markup).split("</tr>")[:-1]]


@pytest.mark.parametrize("tags", HOLDERS)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(SPANS)
def test_a_pages_words_come_back_as_words(tags, spans):
    body = LexborHTMLParser(READER.render(to_markdown([HOLDERS[tags](spans)]))).body
    assert "".join(body.text().split()) == "".join("".join(span.text for span in spans).split())
    assert {element.tag for element in body.css("*")} <= {"body", *tags.split(), "a", "em", "strong", "code", "s"}
    assert {link.attrs["href"] for link in body.css("a")} <= {"http://a.test/(x)&amp;"}
    struck = "".join(span.text for span in spans if span.marks & STRUCK)
    assert "".join("".join(each.text() for each in body.css("s")).split()) == "".join(struck.split())


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("<h2>Set<b>up</b><a class=headerlink href=#a>¶</a> <a href=#a>#</a></h2>", "## Set**up**"),
        ("<p>a<b> b </b>c <i>d</i> <s>e</s> <code>f`</code>", "a **b** c *d* ~~e~~ `` f` ``"),
        ("<p>One<br>two", "One\n\ntwo"),
        ("<p><a href=../x>to <b>x</b></a> <a href=data:,x>y</a>", "[to **x**](http://a.test/x) y"),
        ("<base href=/b/><p><img data-src=a.png src=data:,x alt='A [tern]'>", "![A \\[tern\\]](http://a.test/b/a.png)"),
        ("<ol start=3><li>a<ul><li>b</ul><li value=9>c</ol>", "3. a\n   - b\n\n9) c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n\n1) b"),
        ("<ul><li>a</li><ul><li>b</ul></ul>", "- a\n  - b"),
        ("<ul><li><input type=checkbox disabled checked>a<li><input type=checkbox disabled>b</ul>", "- [x] a\n- [ ] b"),
        ("<ul><li><p>a<pre>b\n\n c</pre></ul>", "- a\n\n  ```\n  b\n\n   c\n  ```"),
        ("<blockquote><p>a<footer>b</footer></blockquote>", "> a\n>\n> b"),
        ("<div class=highlight-python><div><pre><span class=linenos>1</span>a ```</pre>", "````python\na ```\n````"),
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre class=lang-c>a\nb</pre></table>", "```c\na\nb\n```"),
        ("<pre><div>a</div><div> b</div>c<br>d</pre>", "```\na\n b\nc\nd\n```"),
        ("<p>Half is <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "Half is $`\\frac{1}{2}`$"),
        ("<math display=block><msup><mi>x</mi><mn>2</mn></msup></math>", "```math\nx^{2}\n```"),
        ("<p>snake_case costs $5 or $6", "snake_case costs $5 or $6"),
    ],
)
def test_structure(markup, markdown):
    assert parse(markup).markdown == markdown


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("2<sup>31</sup>, e<sup>x + 1</sup>, the 1<sup>st</sup>", "2^31, e^(x + 1), the 1st"),
        ("H<sub>2</sub>O and x<sub>i</sub>", "H₂O and x_i"),
        ("in 1999<sup><a href=#n>2</a></sup>", "in 1999[2]"),
        ("<del>$20</del> <span style='text-decoration: line-through'>$18</span> now $15", "~~$20 $18~~ now $15"),
        ("<ol start=3><li>Open<li>Close</ol>", "3. Open\n4. Close"),
        ("<label>Size</label><select><option>S<option>M</select><button>Buy</button>", "Size S / M Buy"),
        ("<ruby>東<rp>(</rp><rt>ひがし</rt><rp>)</rp></ruby>", "東(ひがし)"),
        (
            "<span class=katex><math><semantics><mi>x</mi><annotation encoding=application/x-tex>\\xi</annotation>"
            "</semantics></math><span class=katex-html aria-hidden=true>x</span></span>",
            "\\xi",
        ),
    ],
)
def test_text_says_what_the_page_says(markup, text):
    assert parse(markup).text == text


def test_values_stay_in_their_columns():
    markup = """<main><table><tr><th>Plan<th colspan=2>Support<th>Price
        <tr><td rowspan=2>Team<td><td>a | b<td rowspan=2>9<tr><td><i class="fa fa-check"></i><td><img src=y alt=Yes>
        <tr><td>Free<td hidden>x<td><ul><li>mail<li>chat</ul></table>"""
    assert cells(markup) == [
        ["Plan", "Support", "", "Price"],
        ["Team", "", "a | b", "9"],
        ["Team", "✓", '<img src="http://a.test/dir/y" alt="Yes" />', "9"],
        ["Free", "", "mail; chat", ""],
    ]
    assert parse(markup).text.split("\n")[1:3] == ["Team\t\ta | b\t9", "Team\t✓\tYes\t9"]


def test_a_table_that_lays_the_page_out_is_no_table():
    markup = "<table><tr><td><h1>Terns</h1><p>They dive.<td><table><tr><td>a<td>1<tr><td>b<td>2</table></table>"
    assert parse(markup).markdown == "# Terns\n\nThey dive.\n\n|  |  |\n| --- | --- |\n| a | 1 |\n| b | 2 |"


def test_huge_spans_cost_little():
    page = parse("<table>" + "<tr><td colspan=99999 rowspan=99999>a<td>b" * 300)
    assert (page.text.split().count("b"), len(page.markdown) < 2_000_001) == (300, True)


@pytest.mark.parametrize(
    ("reference", "address"),
    [
        ("//a.test/b#c.d", "a.test/b#c.d"),
        ("//a.test/b#", "a.test/b#"),
        ("//a.test/b#é", "a.test/b#%C3%A9"),
        ("//a.test/b #c", "a.test/b%20#c"),
    ],
)
def test_a_link_keeps_its_fragment(reference, address):
    assert parse(f'<p>See <a href="{reference}">this</a>').markdown.endswith(f"://{address})")
