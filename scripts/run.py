"""python3 scripts/run.py [FILE] [crawl options]: set up, then preview the file's links, or else the sample site."""

import sys

from environment import install_browser, install_project, run

install_project()
install_browser()
words = sys.argv[1:]
# Every crawl option takes a value, except these.
values = {at + 1 for at, word in enumerate(words) if word[:1] == "-" != word and "=" not in word and word != "--nolog"}
files = [word for at, word in enumerate(words) if at not in values and (word == "-" or word[:1] != "-")]
has_input = files or any(word.startswith(("urls=", "text=")) for word in words)
run("-m", *(["previewbot", "crawl"] if has_input else ["previewbot.sample"]), *words)
