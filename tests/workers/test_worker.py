import contextlib
import logging
import os
import pickle
import resource
import socket
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest
from PIL import Image

from previewbot.media.pictures import measure
from previewbot.workers.process import OUT_OF_MEMORY, pack, read_pickles
from previewbot.workers.worker import MEMORY_BYTES
from tests.media.samples import saved
from tests.web import picture


@contextmanager
def worker(inherited_limit):
    """Gives a function that makes one call in a real worker: its value, or else the worker's exit status."""
    ours, theirs = socket.socketpair()
    start = f'ulimit -d {inherited_limit}; exec "$0" -m previewbot.workers.worker {theirs.fileno()}'
    with theirs:
        process = subprocess.Popen(["sh", "-c", start, sys.executable], pass_fds=[theirs.fileno()])

    def call(function, *arguments):
        ours.sendall(pack((function, arguments)))
        if not (answer := next(answers, None)):
            return process.wait()
        value, trace = pickle.loads(answer)
        assert trace is None
        return value

    with process, ours, contextlib.closing(read_pickles(ours)) as answers:
        yield call


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_a_worker_ends_when_a_call_takes_too_much_memory():
    with worker("unlimited") as call:
        assert call(bytes, 3) == b"\0\0\0"
        assert call(bytes, MEMORY_BYTES) == OUT_OF_MEMORY


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the limit")
def test_a_picture_that_does_not_fit_an_inherited_limit_is_still_measured():
    in_worker = partial(measure, max_pixels=10**8, colour=True)
    image = Image.new("RGB", (3000, 3000), "teal")
    with worker(60_000) as call:
        assert call(resource.getrlimit, resource.RLIMIT_DATA)[0] == 60_000 * 1024
        for name, options in {"webp": {"method": 0}, "jpeg": {"progressive": True}, "png": {}}.items():
            assert call(in_worker, saved(image, name, **options)) == (name, 3000, 3000, None, False, ())
        assert call(in_worker, picture(64, 64, "#c03028", "png")).color == "#c03028"


def test_python_in_a_worker_reaches_the_terminal_and_native_code_does_not(capfd):
    with worker("unlimited") as call:
        call(os.write, 2, b"allocation failed\n")
        call(logging.warning, "from a rule")
    assert capfd.readouterr().err == "WARNING:root:from a rule\n"
