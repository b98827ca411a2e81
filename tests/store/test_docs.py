"""The SQL and the columns in docs/databases.md."""

import re
from pathlib import Path

from previewbot.store.tables import PLAIN

PAGE = (Path(__file__).parents[2] / "docs" / "databases.md").read_text(encoding="utf-8")


def test_the_join_and_the_clean_up_work(enrich, web, db):
    join, clean_up = re.findall(r"```sql\n(.*?)```", PAGE, re.S)
    db.links([web.add("/a", "<title>Tides</title>"), web.url("/b")])
    enrich(db)
    db("UPDATE links SET url = NULL WHERE id = 2")
    db(clean_up)
    assert sorted(db(join)) == [(1, web.url("/a"), "ok", "Tides", None, None), (2, None, None, None, None, None)]
    assert db.stored() == 1


def test_every_plain_column_is_listed():
    rows = "".join(line for line in PAGE.splitlines() if "| Plain columns" in line)
    assert set(re.findall(r"`(\w+)`", rows)) == set(PLAIN)
