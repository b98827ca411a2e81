"""Links per second and peak memory of reading each streamed format.

    python benchmarks/inputs.py [--links 1000000] [FORMAT ...]

Each file is read in a process of its own, and timed by that process's CPU time.
"""

import argparse
import gzip
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from previewbot.items import Link
from previewbot.links import open_links

URL = "https://site-#.example.org/2026/03/a-walk-along-the-harbour?page=#"
RECORD = '{"id": #, "title": "A walk, part #", "url": "URL", "tags": ["sea", "town"], "read": false}'
FORMATS = {  # The start of the file, one link's text, and the end.
    "list.txt": ("", "URL\n", ""),
    "list.txt.gz": ("", "URL\n", ""),
    "hosts.txt": ("", "site-#.example.de/page\n", ""),
    "chat.txt": ("", "02/03/26, 09:41 - Me: have a look (URL), it is good\n", ""),
    "notes.md": ("", "- [A walk, part #](URL) by the café\n", ""),
    "table.csv": ("id,title,url,added\n", '#,"A walk, part #",URL,2026-03-02\n', ""),
    "table.tsv": ("id\ttitle\turl\n", "#\tA walk\tURL\n", ""),
    "records.jsonl": ("", RECORD + "\n", ""),
    "nested.jsonl": ("", '{"id": #, "page": {"title": "A walk", "url": "URL"}}\n', ""),
    "minified.json": ("[", RECORD + ",", "{}]"),
    "indented.json": ("[\n", RECORD.replace(', "', ',\n  "') + ",\n", "{}]"),
    "bookmarks.html": ("<DL><p>\n", '<DT><A HREF="URL" ADD_DATE="1700000000">A walk</A>\n', "</DL>"),
    "sitemap.xml": ("<urlset>\n", "<url><loc>URL</loc><lastmod>2026-03-02</lastmod></url>\n", "</urlset>"),
}


def write(path: Path, links: int) -> None:
    start, row, end = FORMATS[path.name]
    row = row.replace("URL", URL)
    with gzip.open(path, "wt", 1, "utf-8") if path.suffix == ".gz" else path.open("w", encoding="utf-8") as file:
        file.write(start)
        file.writelines(row.replace("#", str(number)) for number in range(links))
        file.write(end)


def measure(path: Path, links: int) -> None:
    def peak() -> int:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)

    start, count, early = time.process_time(), 0, 0
    for found in open_links(str(path)):
        count += isinstance(found, Link)
        if count == links // 10:
            early = peak()
    assert count == links, count
    print(f"{path.name:16} {count / (time.process_time() - start):>10,.0f} {early:>10} {peak():>10}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(FORMATS))
    parser.add_argument("--links", type=int, default=1_000_000)
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure, options.links)
        return
    print(f"{'format':16} {'links/s':>10} {'MB at 10%':>10} {'MB at end':>10}", flush=True)
    for name in options.formats or FORMATS:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name), options.links)
            subprocess.run([sys.executable, __file__, f"--links={options.links}", f"--measure={path}"], check=True)


if __name__ == "__main__":
    main()
