import pytest

from previewbot.extraction import Answer, extract

URL = "https://www.harbour-news.example/2020/ferry"


ENCODINGS = {
    "mark beats header": ("<title>Été".encode("utf-16"), "text/html; charset=koi8-r", "Été"),
    "header beats markup": ("<meta charset=utf-8><title>Мост".encode("cp1251"), "text/html; charset=cp1251", "Мост"),
    "markup": ("<meta charset=shift_jis><title>港".encode("cp932"), "text/html", "港"),
    "late markup": (f"<!--{' ' * 9000}--><meta charset=koi8-r><title>Мост".encode("koi8-r"), "", "Мост"),
    "valid utf-8": ("<title>Été".encode(), "text/html; charset=nonsense", "Été"),
    "cut utf-8": ("<title>Été</title>€".encode()[:-1], "", "Été"),
    "western": ("<title>Un été à la mer</title>".encode("cp1252"), "", "Un été à la mer"),
    "undeclared": ("<title>Паром снова ходит по расписанию".encode("cp1251"), "", "Паром снова ходит по расписанию"),
    "central european": ("<title>Łódź znów płynie do Gdańska".encode("cp1250"), "", "Łódź znów płynie do Gdańska"),
    "cut in a character": ("<title>渡し船は運航します</title>港".encode("cp932")[:-1], "", "渡し船は運航します"),
    "windows's own characters": ("<title>渡し船は①番から出ます".encode("cp932"), "", "渡し船は①番から出ます"),
}


@pytest.mark.parametrize(("html", "content_type", "title"), ENCODINGS.values(), ids=ENCODINGS)
def test_encoding(html, content_type, title):
    assert extract(html, URL, answer=Answer(200, {"content-type": content_type}, URL)).title == title


def test_text_is_not_decoded_again():
    assert extract("<meta charset=koi8-r><title>Été</title>", URL).title == "Été"
