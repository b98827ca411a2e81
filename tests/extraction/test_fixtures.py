"""Whole pages, each with one oddity. A folder holds page.html, and in expected.json its URL and what it must give."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from previewbot.extraction import extract

FOLDERS = sorted(path.parent for path in (Path(__file__).parents[1] / "fixtures").glob("*/page.html"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_whole_page(folder):
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    found = extract((folder / "page.html").read_bytes(), expected.pop("url"))
    values = asdict(found) | {
        "status": found.verdict.status if found.verdict else "ok",
        "images": [image.url for image in found.images],
    }
    assert {key: values[key] for key in expected} == expected
