import pytest
from content.samples import parse

ENGLISH = "If the file is not found, then print the error and return to the main loop. "
ITALIAN = "Questa pagina spiega come installare il programma sul vostro computer."
MALAY = "Burung itu berdiri di sungai dan menunggu ikan yang datang dengan tenang."
XHOSA = "Intaka yayimi emlanjeni ilindele ukuba intlanzi isondele kuyo."


@pytest.mark.parametrize("code", ["<pre>{}</pre>", "<p><code>{}</code>"])
def test_code_does_not_count(code):
    assert parse(f"<main><p>{ITALIAN}</p>{code.format(ENGLISH * 12)}</main>").language == "it"


@pytest.mark.parametrize(("text", "tag", "code"), [(MALAY, "ms-MY", "ms"), (MALAY, "id", "id"), (XHOSA, "xh", "xh")])
def test_a_declared_language_settles_a_close_call(text, tag, code):
    assert parse(f"<html lang={tag}><p>{text}").language == code
    assert parse(f"<meta http-equiv=Content-Language content={tag}><p>{text}").language == code
    assert parse(text, "text/plain", content_language=tag).language == code


@pytest.mark.parametrize("tag", ["de", "ms", "xh", "x-default", "{{lang}}"])
def test_a_declared_language_does_not_overrule_clear_text(tag):
    assert parse(f"<html lang={tag}><p>{ENGLISH}").language == "en"


@pytest.mark.parametrize("tag", ["it", "en"])
def test_a_long_text_is_not_judged_by_its_opening(tag):
    assert parse(f"<html lang={tag}><p>{ENGLISH * 2}<p>{f'{ITALIAN} ' * 30}").language == "it"
