import pytest

from previewbot.media.kinds import file_name, kind_of, pdf_title
from tests.web import picture


@pytest.mark.parametrize(
    ("content_type", "start", "kind"),
    [
        ("text/html", picture(64, 64), "image"),
        ("image/png", b"<!doctype html><title>Gone</title>", "page"),
        ("text/html", b"<svg></svg><h1>Soups</h1>", "page"),
        (None, b"\n<html>", "page"),
        ("application/octet-stream", b"%PDF-1.7", "document"),
        ("application/octet-stream", b"\0\0\0\x10ftypmp42", "video"),
        ("audio/mp4", b"\0\0\0\x10ftypmp42", "audio"),
        ("text/plain", b"<html>", "file"),
        ("text/xml", b"<?xml?><rss><title>Feed</title>", "file"),
    ],
)
def test_kinds(content_type, start, kind):
    assert kind_of(content_type, start) == kind


@pytest.mark.parametrize(
    ("disposition", "name"),
    [
        (None, "a b.zip"),
        ('attachment; filename="../../kit.zip"', "kit.zip"),
        ("attachment; filename=plain.zip; filename*=UTF-8''gr%C3%B6%C3%9Fe.zip", "größe.zip"),
        ('inline; filename="größe.zip"'.encode().decode("latin-1"), "größe.zip"),
    ],
)
def test_file_names(disposition, name):
    assert file_name(disposition, "/files/a%20b.zip") == name


@pytest.mark.parametrize(("title", "found"), [("Øresund tides",) * 2, ("Microsoft Word - a.doc", None), ("", None)])
def test_pdf_titles(title, found):
    assert pdf_title(picture(format="PDF", title=title)) == found
