"""What holds for the normal form of every URL. The examples are the same at each run."""

import re
import string
from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.web.scope import possible_roots, root_of
from crawl_ops.web.urls import MAX_LENGTH, InvalidUrl, host_of, normalize, normalize_typed, origin_of, resolver

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

PORTS = {"http": 80, "https": 443, "ftp": 21}
PIECES = [
    *"/\\.%?&=#;:@[] \t\n\0a1éß。\ud800",
    *("..", "//", "%2e", "%2F", "%25", "%00", "xn--", "0x", "::1", ":80", ":443", "utm_a=1", ";jsessionid=1"),
]
scraps = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=10).map("".join)
starts = ["", "//", "http:", "http://", "HTTPS://", "ftp://", "http://a.test", "ftp://a/", "https://a.test/b?", "file:"]
anything = st.builds(str.__add__, st.sampled_from(starts), scraps)
words = st.text(string.ascii_letters + string.digits + "-~éж", min_size=1, max_size=5)


def normal_or_none(read, *arguments):
    try:
        return read(*arguments)
    except InvalidUrl as error:
        reason = str(error)
    assert reason.isprintable()
    return None


@seeded
@given(anything)
def test_any_text_is_invalid_or_has_a_normal_form_that_is_its_own(text):
    for url in filter(None, (normal_or_none(normalize, text), normal_or_none(normalize_typed, text))):
        assert normalize(url) == normalize_typed(url) == url
        assert len(url) <= MAX_LENGTH
        without_mark = re.sub("#(?=[/!])", "", url, count=1)  # That of a route.
        assert set(without_mark) <= set(string.ascii_letters + string.digits + string.punctuation) - {"#"}
        assert normalize(origin_of(url)) == f"{origin_of(url)}/"
        assert url_key(url)[:8] == url_key(origin_of(url))[:8] == host_key(host_of(url))[:8]
        assert all(root_of(url, scope) in possible_roots(url, scope) for scope in ("prefix", "host", "domain", "any"))


def test_an_address_that_looks_plain_has_the_form_that_the_parser_gives_it():
    hosts = ["a", "a-.b", "-.1a.b", "a.1", "a.0x1", "0x1", "xn--a.b", "a.xn--a", "a.b.", "a..b", "A.b", "a_b", "a:80"]
    paths = ["", "/", "//", "/.", "/a/..", "/a../.b/", "/a//b", "/é", "/a\n", *(f"/a{chr(n)}b" for n in range(128))]
    for url in (f"http://{host}{path}" for host in hosts for path in paths):
        assert normal_or_none(normalize, url) == normal_or_none(normalize, url, "ftp://base.test/")


@seeded
@given(anything.filter(str.strip), st.sampled_from(["http://a.test/", "https://a.test:8/b/c?d=/e", "ftp://a/b/"]))
def test_a_link_resolves_the_same_through_the_cache(reference, page):
    assert resolver(page)(reference) == (normal_or_none(normalize, reference, page) or "")


@seeded
@given(st.sampled_from(list(PORTS)), st.lists(words, max_size=3), st.lists(words, max_size=2), st.randoms())
def test_equivalent_spellings_agree(scheme, segments, parameters, rng):
    def respelled(word):
        escaped = ("".join(f"%{byte:02x}" for byte in char.encode()) for char in word)
        return "".join(rng.choice([char, each, each.upper()]) for char, each in zip(word, escaped, strict=True))

    host = rng.choice(["bücher.test", "BÜCHER.Test", "xn--bcher-kva.test", "b%C3%BCcher.test."])
    port = rng.choice(["", ":", f":{PORTS[scheme]}", f":0{PORTS[scheme]}"])
    path = "".join(rng.choice(["/", "//", "/./", "/x/../", "\\", "/x/%2E%2e/"]) + respelled(each) for each in segments)
    query = [f"q={respelled(value)}" for value in parameters]
    query.insert(rng.randint(0, len(query)), rng.choice(["utm_source=a", "gclid=1", "PHPSESSID=b"]))
    spelling = (
        f" {rng.choice([scheme, scheme.upper()])}://{host}{port}{path}?{'&'.join(query)}{rng.choice(['', '#a?b'])}"
    )
    plain = f"{scheme}://xn--bcher-kva.test/{quote('/'.join(segments))}"
    assert normalize(spelling) == plain + "?" * bool(parameters) + "&".join(f"q={quote(each)}" for each in parameters)
