"""Encodings, pipes, and the estimate of what is left."""

import gzip
import os
import tempfile

import pytest

from previewbot.errors import UsageError
from previewbot.links import open_links
from tests.links.files import workbook
from tests.links.test_source import A, B


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")  # noqa: PTH110
def test_a_full_temporary_folder_is_named(read, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda: open("/dev/full", "r+b"))  # noqa: PTH123, SIM115
    with pytest.raises(UsageError, match=r"temporary folder \(No space left on device\)"):
        read(gzip.compress(workbook([[A]])))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding, urls):
    assert urls((f"{A}\n" * 40_000 + f"{B}/été").encode(encoding))[-1] == f"{B}/été"


@pytest.mark.parametrize("title", ["隔愧获盾".encode(), "é".encode() + b" cut \xc3", b"\0"])
def test_an_odd_title_does_not_change_the_encoding(title, urls):
    assert urls(b"title,url\n" + title + f",{B}/größe\n".encode()) == [f"{B}/größe"]


@pytest.mark.parametrize("word", ["Köln", "niño", "ação", "é", "hyvää_päivää", "smørrebrød"])
def test_one_western_word_is_enough_for_windows_1252(word, urls):
    assert urls(f"https://a.test/{word}\n".encode("cp1252")) == [f"https://a.test/{word}"]


@pytest.mark.parametrize(("start", "row"), [("", "URL\n"), ("id,url\n", "1,URL\n"), ("", '{"url":"URL"}\n')])
def test_links_that_trickle_in_are_not_held_back(start, row):
    out, into = os.pipe()
    os.write(into, (start + row.replace("URL", A)).encode())
    source = open_links(f"/dev/fd/{out}")
    links = iter(source)
    assert (next(links).url, source.expected()) == (A, None)
    os.write(into, row.replace("URL", B).encode())
    assert next(links).url == B
    os.close(into)
    os.close(out)
    assert (list(links), source.expected()) == ([], 2)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_expected_is_near_the_total(pack, tmp_path):
    (tmp_path / "input").write_bytes(pack("".join(f"{A}/{n**3 % 999983:06}\n" for n in range(200_000)).encode()))
    source = open_links(str(tmp_path / "input"))
    for link in source:
        if link.line == 60_000:
            assert source.expected() == pytest.approx(200_000, rel=0.25)
    assert source.expected() == 200_000
