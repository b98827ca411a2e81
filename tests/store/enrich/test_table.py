"""The user's SQL, and the cells of a URL column."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from previewbot.store.enrich.table import columns_named, is_prose, stored_url

MENTIONS = {
    "title = url": ["url", "title"],
    "TITLE = 'url' -- note": ["title"],
    'links."a b" = /* url */ `title`': ["title", "a b"],
    "note.title = date(url)": ["url", "title"],
    "title::date > $x$ url $x$ AND E'\\' url' = 'it''s url'": ["title"],
    "subtitle = title_2": [],
    "[a b] IN (1) AND note IN(1)": ["note", "a b"],
}

CELLS = {
    "https://a.test/b (dead link)": False,
    "https://a.test/My annual report": False,
    "https://a.test/The annual report of the harbour master for 2020.pdf": False,
    "https://a.test/wiki/東京都の潮汐と港の歴史について": False,
    "not a link at all": False,
    "data:text/plain," + "a" * 500: False,
    "https://a.test/b is what I told you about last night": True,
    "have a look: a.test/b": True,
    "We met at the harbour at noon": True,
    "昨日の記事はこちらですhttps://a.test/b": True,
    "明日の正午に港で会いましょう。遅れないでください": True,
}


@pytest.mark.parametrize(("sql", "names"), MENTIONS.items())
def test_which_columns_sql_names(sql, names):
    assert columns_named(sql, ["url", "title", "note", "date", "a b"]) == names


@pytest.mark.parametrize(("cell", "prose"), CELLS.items(), ids=range(len(CELLS)))
def test_what_is_prose(cell, prose):
    assert is_prose(cell) == prose


@given(st.lists(st.sampled_from(["secret", "Secret,", "(secret)", "секрет"]), min_size=7, max_size=20), st.data())
def test_no_word_of_a_sentence_is_stored(words, data):
    words.insert(data.draw(st.integers(0, len(words))), "https://a.test/b")
    assert stored_url(data.draw(st.sampled_from([" ", "\n", "\t"])).join(words)) == "https://a.test/b"
