"""python -m benchmarks.throughput URLS [crawl options]: links a second, CPU and memory, from start to exit."""

from benchmarks.measure import arguments, crawl

if __name__ == "__main__":
    print(crawl(*arguments(__doc__)))
