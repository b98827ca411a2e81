"""python -m benchmarks.adversity URLS [crawl options]: the list's rate behind a slow site, and among dead hosts.

The bad hosts are listeners of this script's own, on 127.0.0.1.
"""

import itertools
import re
import socket
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import Measured, arguments, crawl
from tests.web import ALLOWED, Reply, Web, free_port


@contextmanager
def name_server(web: Web) -> Iterator[str]:
    """Passes *.test to the script's own web, which ignores silent.test, and the rest to the system's server."""
    system = re.findall(r"(?m)^nameserver\s+([\d.]+)", Path("/etc/resolv.conf").read_text())[0], 53
    own, askers = (ALLOWED, web.ports["dns"]), {}
    with socket.socket(type=socket.SOCK_DGRAM) as front, socket.socket(type=socket.SOCK_DGRAM) as back:
        front.bind((ALLOWED, 0))
        back.bind(("", 0))

        def ask() -> None:
            while True:
                query, askers[query[:2]] = front.recvfrom(4096)
                back.sendto(query, own if b"\4test\0" in query.lower() else system)

        def answer() -> None:
            while True:
                front.sendto(reply := back.recv(4096), askers[reply[:2]])

        for relay in (ask, answer):
            threading.Thread(target=relay, daemon=True).start()
        yield f"{ALLOWED}:{front.getsockname()[1]}"


@contextmanager
def deaf_port() -> Iterator[int]:
    """A listener whose queue is full, so that connecting to it stalls."""
    with socket.create_server((ALLOWED, 0), backlog=0) as server, socket.create_connection(server.getsockname()):
        yield server.getsockname()[1]


def healthy_rate(healthy: list[str], links: list[str], options: list[str]) -> float:
    """Good previews of the healthy links, over the time until the last of them has its record."""
    wanted = set(healthy)

    def own(run: Measured) -> list:
        return [arrival for arrival in run.arrivals if arrival.url in wanted]

    arrivals = own(crawl(links, options, until=lambda run: len(own(run)) >= len(healthy)))
    good = sum(arrival.status == "ok" for arrival in arrivals)
    print(f"  {good:,} of {len(healthy):,} ok in {arrivals[-1].seconds:.1f} s")
    return good / arrivals[-1].seconds


def main() -> None:
    healthy, options = arguments(__doc__)
    with (
        tempfile.TemporaryDirectory() as folder,
        Web(Path(folder)) as web,
        name_server(web) as dns,
        deaf_port() as deaf,
    ):
        options = ["-s", f"PREVIEW_DNS_SERVERS={dns}", "-s", f"PREVIEW_ALLOW_NETWORKS={ALLOWED}/32", *options]
        web.add("/page", Reply("<title>Slow</title>", delay=2))
        faults = ("h{}.silent.test", f"h{{}}.test:{deaf}", "h{}.gone.test", f"h{{}}.test:{free_port()}")

        def among(kinds: tuple[str, ...]) -> list[str]:
            dead = (f"http://{kind.format(number)}/" for number, kind in enumerate(itertools.cycle(kinds)))
            return [link for at in range(0, len(healthy), 2) for link in (*healthy[at : at + 2], next(dead))]

        lists = {
            "alone": healthy,
            "behind 20,000 links of one slow site": [web.url(f"/page?{n}") for n in range(20_000)] + healthy,
            "a third dead, in four ways": among(faults),
            "a third stalling in DNS": among(faults[:1]),
            "a third stalling on connect": among(faults[1:2]),
        }
        alone = 0.0
        for name, links in lists.items():
            print(name)
            rate = healthy_rate(healthy, links, options)
            alone = alone or rate
            print(f"  {rate:.1f} links/s, {rate / alone:.0%}", flush=True)


if __name__ == "__main__":
    main()
