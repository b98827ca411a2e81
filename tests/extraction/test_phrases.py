from pathlib import Path

import pytest

from previewbot.extraction import phrases
from previewbot.extraction.phrases import Phrases, read_tables

LANGUAGES = set("ar cs de en es fa fr hu id it ja ko nl pl pt ro ru sv tr uk vi zh".split())  # noqa: SIM905
TABLES = [
    (path.stem, table) for path in Path(phrases.__file__).parent.glob("*.toml") for table in read_tables(path.stem)
]


@pytest.mark.parametrize(("file", "table"), TABLES)
def test_every_table_of_phrases_has_every_language_and_no_empty_phrase(file, table):
    languages = read_tables(file)[table].keys()
    assert "any" in languages or languages >= LANGUAGES
    assert not Phrases(file, table).is_in("")
