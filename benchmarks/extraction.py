"""Time extraction against the bare lxml parse, in process CPU time.

    python benchmarks/extraction.py FOLDER

FOLDER holds saved pages, as *.html or *.html.gz at any depth. If it has an index.jsonl with a `url` and a `file`
on each line, the pages are read under those URLs.
"""

import argparse
import gzip
import json
import time
from collections.abc import Callable
from pathlib import Path

import lxml.html

from previewbot import extract

BATCH = 50
TAGS_ONLY = frozenset({"title", "description", "site_name", "type"})


def read_pages(folder: Path) -> list[tuple[bytes, str]]:
    index = folder / "index.jsonl"
    rows = map(json.loads, index.read_bytes().splitlines()) if index.exists() else ()
    urls = {row["file"]: row["url"] for row in rows}
    pages = []
    for path in sorted([*folder.rglob("*.html"), *folder.rglob("*.html.gz")]):
        html = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if html.strip():
            pages.append((html, urls.get(path.name, "https://example.com/saved/page")))
    return pages


def cpu_seconds(job: Callable[[bytes, str], object], pages: list[tuple[bytes, str]]) -> float:
    start = time.process_time()
    for html, url in pages:
        job(html, url)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=5, help="the best round counts")
    arguments = parser.parse_args()
    if not (pages := read_pages(arguments.folder)):
        parser.error(f"{arguments.folder} holds no saved pages")
    jobs: dict[str, Callable[[bytes, str], object]] = {
        "bare lxml parse": lambda html, _: lxml.html.document_fromstring(html, lxml.html.HTMLParser(encoding="utf-8")),
        "all fields": extract,
        ",".join(sorted(TAGS_ONLY)): lambda html, url: extract(html, url, fields=TAGS_ONLY),
    }
    best = [0.0] * len(jobs)
    # Taking turns, a batch at a time, keeps a busy moment of the machine from falling on one job.
    for start in range(0, len(pages), BATCH):
        batch = pages[start : start + BATCH]
        rounds = [[cpu_seconds(job, batch) for job in jobs.values()] for _ in range(arguments.rounds)]
        for number, seconds in enumerate(zip(*rounds, strict=True)):
            best[number] += 1000 * min(seconds) / len(pages)
    print(f"{len(pages)} pages, {sum(len(html) for html, _ in pages) // len(pages) // 1000} kB on average")
    for name, milliseconds in zip(jobs, best, strict=True):
        print(f"{name:34} {milliseconds:5.2f} ms  {milliseconds / best[0]:4.2f}x")


if __name__ == "__main__":
    main()
