"""IMAGES_STORE as a folder."""

import asyncio
import io

from PIL import Image
from scrapy.settings import Settings

from previewbot.feeds.images import ImageStore, content_type_of
from previewbot.media.paths import copy_path
from tests.web import picture

ICON = picture(32, 32, "red")


def test_images_are_copied_under_their_hash(web, bot):
    web.routes |= {"/a.png": picture(), "/b.png": picture()}
    links = [web.add(f"/{name}", f'<meta property="og:image" content="/{name}.png">') for name in "ab"]
    first, second = (
        record["image"]["path"] for record in bot.crawl(links, settings={"IMAGES_STORE": "copies"}).records
    )
    assert first == second
    assert (
        [path.read_bytes() for path in bot.folder.glob("copies/*/*")]
        == [(bot.folder / "copies" / first).read_bytes()]
        == [picture()]
    )


def test_only_the_stores_own_files_are_read(tmp_path):
    store, path = ImageStore(Settings({"IMAGES_STORE": tmp_path / "img"})), copy_path(ICON, "png")
    asyncio.run(store.save(path, ICON))
    secret, linked = tmp_path / "secret", path.replace(".png", ".gif")
    for file in (secret, tmp_path / "img" / "notes.txt", tmp_path / "img" / path[:2] / ".0123"):
        file.write_text("private")
    (tmp_path / "img" / linked).symlink_to(secret)
    (tmp_path / "img" / path.replace(".png", ".ico")).mkdir()
    wrong = ["../secret", str(secret), "notes.txt", f"{path[:2]}/.0123", f"./{path}", f"{path}\n", "", linked]
    wrong += [path.replace(".png", ending) for ending in (".ico", ".bmp")]
    assert [asyncio.run(store.read(each)) for each in wrong] == [None] * len(wrong)
    assert Image.open(io.BytesIO(asyncio.run(store.read(path)))).get_format_mimetype() == content_type_of(path)
