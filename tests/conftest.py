import json
import os
import subprocess
import sys
from dataclasses import dataclass

import hypothesis
import pytest

import previewbot
from tests.fake import FakeWeb
from tests.web import Web

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    records: list  # In the order of the input.

    @property
    def record(self):
        (record,) = self.records
        return record


class Bot:
    """The real command, run in a folder of its own against the test's web."""

    def __init__(self, web, folder):
        self.web, self.folder, self.started = web, folder, []
        self.env = os.environ | {"SSL_CERT_FILE": str(web.authority)}

    def start(self, *words, settings=None, **popen):
        """Start `previewbot WORDS...`. Commands that fetch get the settings that point them at the web."""
        settings = (self.web.settings if words[0] in ("crawl", "get", "enrich") else {}) | (settings or {})
        flags = [word for name, value in settings.items() for word in ("-s", f"{name}={value}")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [sys.executable, "-m", "previewbot", *map(str, words), *flags]
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes | popen))
        return self.started[-1]

    def run(self, *words, settings=None, input="", timeout=120):
        """Run to the end. `records` are those of out.jsonl, if the command wrote it."""
        process = self.start(*words, settings=settings)
        stdout, stderr = process.communicate(input, timeout)
        return Run(process.returncode, stdout, stderr, self.records())

    def crawl(self, links, *words, settings=None, **arguments):
        """Crawl these lines into out.jsonl. Keywords are spider arguments; nothing is rendered unless asked."""
        flags = [word for pair in ({"render": "never"} | arguments).items() for word in ("-a", "{}={}".format(*pair))]
        return self.run("crawl", self.write(links), "-O", "out.jsonl", *flags, *words, settings=settings)

    def write(self, links):
        (self.folder / "links.txt").write_text("".join(f"{link}\n" for link in links), encoding="utf-8")
        return "links.txt"

    def records(self, name="out.jsonl"):
        lines = (self.folder / name).read_bytes().splitlines() if (self.folder / name).exists() else []
        return sorted(map(json.loads, lines), key=lambda record: record["line"])


@pytest.fixture
def fake():
    return FakeWeb()


@pytest.fixture
def web(tmp_path_factory):
    with Web(tmp_path_factory.mktemp("web")) as web:
        yield web
    assert web.forbidden_connections == 0


@pytest.fixture
def bot(web, tmp_path):
    bot = Bot(web, tmp_path)
    yield bot
    for process in bot.started:
        process.kill()
        process.wait()


@pytest.fixture
def previews(web, monkeypatch):
    """Like `bot.crawl(...).records`, from the same engine in this process, which saves starting a command."""
    monkeypatch.setenv("SSL_CERT_FILE", str(web.authority))

    def previews(links, settings=None, **arguments):
        arguments = {"render": "never", "settings": web.settings | (settings or {})} | arguments
        with previewbot.Client(**arguments) as client:
            return sorted((record.to_dict() for record in client.preview_many(links)), key=lambda each: each["line"])

    return previews


@pytest.fixture(scope="session")
def postgres_server():
    """One server for each pytest process."""
    from tests.postgres import Postgres, find_programs

    if not (programs := find_programs()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("PostgreSQL is not installed: initdb is neither on PATH nor in /usr/lib/postgresql.")
    with Postgres(programs) as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The SQLAlchemy URL of a fresh database."""
    return postgres_server.new_database()
