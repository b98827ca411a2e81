"""The table of settings."""

import runpy
from pathlib import Path


def test_the_reference_page_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts/update_reference.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert script["updated"](page) == page, "Run scripts/update_reference.py."
    assert "| `PREVIEW_TIMEOUT` | 30 |" in page
