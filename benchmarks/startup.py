"""python -m benchmarks.startup URLS [crawl options]: one link from start to exit, beside stock Scrapy's own fetch."""

import statistics
import subprocess
import sys
import tempfile
import time

from benchmarks.measure import arguments


def timed(*words: str) -> float:
    with tempfile.TemporaryDirectory() as folder:  # Outside the project, so that Scrapy has its own settings.
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


if __name__ == "__main__":
    links, options = arguments(__doc__)
    pairs = [
        (timed("scrapy", "fetch", "--nolog", url), timed("previewbot", "get", url, *options)) for url in links[:15]
    ]
    theirs, ours = map(statistics.median, zip(*pairs, strict=True))
    print(f"scrapy fetch {theirs:.2f} s, previewbot get {ours:.2f} s: {ours / theirs:.2f}x (medians of {len(pairs)})")
