"""The import rules of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "previewbot"
LEAVES = {"items", "errors", "text", "addresses", "urls", "options"}
MAY_IMPORT = {
    **dict.fromkeys(LEAVES - {"items"}, LEAVES),
    "items": set(),
    "links": LEAVES,
    "extract": LEAVES,
    "media": LEAVES,
    "views": LEAVES,
    "feeds": LEAVES,
    "store": LEAVES | {"links"},
    "parsers": LEAVES | {"extract", "media", "fetch"},
    "fetch": LEAVES | {"config", "extract"},
    "flow": LEAVES | {"links", "tally"},
    "visits": LEAVES | {"config", "extract", "media", "fetch", "parsers"},
}
NETWORK = {"pycurl", "aiodns", "playwright", "scrapy_playwright", "requests", "aiohttp", "httpx"}
WITHOUT_SCRAPY = LEAVES | {"links", "extract", "media", "views", "store", "parsers", "flow", "visits"}


def imports(node):
    """All but those made only for type checking."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("part", sorted(MAY_IMPORT))
def test_imports(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    names = [name.split(".") for file in files for name in imports(ast.parse(file.read_text()))]
    libraries = {name[0] for name in names}
    assert files
    assert {name[1] for name in names if name[0] == "previewbot"} <= MAY_IMPORT[part] | {part, "__version__"}
    assert part == "fetch" or not libraries & NETWORK
    assert part not in WITHOUT_SCRAPY or not libraries & {"scrapy", "twisted"}
