"""`python -m previewbot.sample` previews the sample site and shows the result. With options, it is a plain crawl."""

import subprocess
import sys
from pathlib import Path

from previewbot.items import Preview
from previewbot.report.report import read_feed, write_report
from previewbot.report.terminal import print_card
from previewbot.sample import NETWORK, serve

_FEED = Path("feeds/sample.jsonl")
_REPORT = Path("feeds/sample.html")
_IMAGES = Path("feeds/sample-images")  # The site is gone by the time that the report is opened.


def crawl(options: list[str]) -> int:
    with serve() as links:
        command = [sys.executable, "-m", "previewbot", "crawl", "-", "-s", f"PREVIEW_ALLOW_NETWORKS={NETWORK}"]
        return subprocess.run([*command, *options], input="\n".join(links), text=True).returncode


def crawl_and_show() -> int:
    _FEED.parent.mkdir(exist_ok=True)
    if status := crawl(["-O", str(_FEED), "-s", f"IMAGES_STORE={_IMAGES}"]):
        return status
    write_report([_FEED], _REPORT, print, files=f"{_IMAGES.name}/")
    print_card(Preview.from_dict(min(read_feed(_FEED, print), key=lambda record: record["line"])))
    print(f"Open the report to see every card: {_REPORT.resolve()}")
    return 0


if __name__ == "__main__":
    sys.exit(crawl(sys.argv[1:]) if sys.argv[1:] else crawl_and_show())
