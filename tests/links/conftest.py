import pytest

from previewbot.links import open_links


@pytest.fixture
def read(tmp_path):
    """All that a file with this content yields. Its name says nothing about its format."""

    def read(content, **options):
        (tmp_path / "input").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(open_links(str(tmp_path / "input"), **options))

    return read


@pytest.fixture
def urls(read):
    return lambda content, **options: [each.url for each in read(content, **options) if hasattr(each, "url")]
