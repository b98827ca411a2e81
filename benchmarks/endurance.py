"""python -m benchmarks.endurance [URLS] [crawl options]: rate and memory by tenths of a run, under ulimit -n 1024.

With no list, it crawls 100,000 links on 50,000 hosts of its own, on 127.0.0.1.
"""

import resource
import sys
import tempfile
from collections import Counter, deque
from pathlib import Path

from benchmarks.measure import arguments, crawl
from tests.web import Reply, Web, picture

PAGE = (
    '<title>Tides</title><meta property="og:image" content="/a.png">'
    + "<p>The moon pulls the sea into two bulges, and the coast passes through both.</p>" * 100
)


def run(links: list[str], options: list[str]) -> None:
    result = crawl(links, options, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    size, since = max(1, len(links) // 10), 0.0
    for end in range(size, len(result.arrivals) + 1, size):
        tenth = result.arrivals[end - size : end]
        rate, since = size / max(tenth[-1].seconds - since, 0.1), tenth[-1].seconds
        print(f"{end:>9,} links {rate:7.1f}/s {max(each.megabytes for each in tenth):6.0f} MB")
    print(result, dict(Counter(each.status for each in result.arrivals)))
    print(f"{sum(each.rendered for each in result.arrivals):,} rendered, {result.left_running} processes left running")


if __name__ == "__main__":
    if sys.argv[1:] and not sys.argv[1].startswith("-s"):
        run(*arguments(__doc__))
    else:
        with tempfile.TemporaryDirectory() as folder, Web(Path(folder)) as web:
            web.requests = deque(maxlen=0)  # Or this server's own pauses would grow with its log.
            web.routes |= {
                "/page": Reply(PAGE, delay=0.05),
                "/robots.txt": Reply("User-agent: *\nDisallow: /admin/\n", type="text/plain"),
                "/a.png": picture(),
                "/favicon.ico": picture(32, 32),
            }
            settings = [word for name, value in web.settings.items() for word in ("-s", f"{name}={value}")]
            run([web.url(f"host{n % 50_000}.test/page?{n}") for n in range(100_000)], settings + sys.argv[1:])
