from hypothesis import given
from hypothesis import strategies as st

from crawl_ops.categories.pieces import PieceFinder, letters


def test_letters_are_folded_and_the_rest_become_spaces():
    assert letters("Fuß\u00adball, CAFE\u0301 2ＴＶ كَتَبَ हिंदी") == "fussball  café  tv كتب हिंदी"


def test_capitals_and_loose_accents_make_no_difference():
    assert letters("ΠΛΑΝΗΤΗΣ") == letters("πλανήτης") == letters("πλανη\u0301της")
    assert letters("SAĞLIK İÇİN") == letters("sağlık için")


PIECES = st.builds(str.__add__, st.sampled_from(["", " "]), st.text("ab球", min_size=1, max_size=4))


@given(st.sets(PIECES, min_size=1), st.text("ab球 ", max_size=30))
def test_the_pieces_found_are_those_that_lie_within_no_other(pieces, text):
    vocabulary, spaced = sorted(pieces), f" {text}"
    spans = [(at, at + len(piece)) for at in range(len(spaced)) for piece in pieces if spaced.startswith(piece, at)]
    outermost = [(a, b) for a, b in spans if sum(c <= a and b <= d for c, d in spans) == 1]
    found, _, again = PieceFinder("\n".join(vocabulary)).find([text, text[::-1], text])
    assert list(found) == list(again)
    assert [vocabulary[place] for place in found] == [spaced[a:b] for a, b in outermost]
