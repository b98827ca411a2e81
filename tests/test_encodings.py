import pytest

from previewbot.encodings import guess_encoding


@pytest.mark.parametrize("codec", ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"])
@pytest.mark.parametrize("text", ["\ufeff港", "https://a.test/été", "灯台の記事,https://a.test/"])
def test_wide_text_is_known_by_its_mark_or_its_zeros(text, codec):
    assert guess_encoding(text.encode(codec), "cp1251") == codec


def test_a_declared_encoding_gives_way_only_to_utf8():
    assert guess_encoding("Köln".encode("cp1252"), "cp1251") == "cp1251"
    assert guess_encoding("Köln".encode(), "cp1251") == "utf_8"
