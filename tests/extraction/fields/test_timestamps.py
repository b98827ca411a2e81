import pytest

from previewbot.extraction import extract
from tests.extraction.samples import meta

URL = "https://harbour-news.example/stories/ferry"
TOP = "<title>Ferry runs</title><body><article><h1>Ferry runs</h1>"


MOMENTS = {
    "2020-05-03T23:30:00-02:00": "2020-05-04T01:30:00Z",
    "2020-05-03T10:00:00.123+0200": "2020-05-03T08:00:00Z",
    "2020-05-03 10:00": "2020-05-03T10:00:00Z",
    "Sun, 03 May 2020 10:00:00 +0100": "2020-05-03T09:00:00Z",
    "May 3, 2020 1:05 PM EDT": "2020-05-03T17:05:00Z",
    "Sun May  3 12:00:00 CEST 2020": "2020-05-03T10:00:00Z",
    "Sun May 03 10:00:00 +0000 2020": "2020-05-03T10:00:00Z",
    "20200503100000": "2020-05-03T10:00:00Z",
    "2563-05-03T17:00:00+07:00": "2020-05-03T10:00:00Z",
    "1403/01/01": "2024-03-20T00:00:00Z",
    "1404/01/01": "2025-03-21T00:00:00Z",
    **dict.fromkeys(
        (
            *("3 Mayıs 2020", "2020. május 3.", "3 Mei 2020", "3 травня 2020", "3 मई 2020", "٣ مايو ٢٠٢٠"),
            *("ngày 3 tháng 5 năm 2020", "3 พ.ค. 2563", "۱۴ اردیبهشت ۱۳۹۹", "令和2年5月3日"),
            *("3 พฤษภาคม ค.ศ. 2020", "3\u200f.5\u200f.2020"),
        ),
        "2020-05-03T00:00:00Z",
    ),
    "1588500000": "2020-05-03T10:00:00Z",
    **dict.fromkeys(
        ("20200503", "2020/5/3", "03.05.2020", "3. Mai 2020", "3 de mayo de 2020", "3 мая 2020", "2020年5月3日"),
        "2020-05-03T00:00:00Z",
    ),
    **dict.fromkeys(("2020", "0001-01-01T00:00:00Z", "1970-01-01", "2020-02-31", "yesterday", "{{date}}")),
}


@pytest.mark.parametrize(("text", "moment"), MOMENTS.items(), ids=list(MOMENTS))
def test_spelling_of_dates(text, moment):
    assert extract(meta("article:published_time", text), URL).published_at == moment


def test_the_pages_language_settles_a_months_name():
    days = [extract(f"<html lang={tag}>{TOP}<p>3. listopada 2020", URL).published_at[:10] for tag in ("hr", "pl")]
    assert days == ["2020-10-03", "2020-11-03"]
