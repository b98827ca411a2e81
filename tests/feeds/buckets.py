"""A real S3 server on loopback, with a new bucket for each test."""

import gzip
import json
import os
import re
import tempfile
import threading
import uuid

import boto3
import pytest
from moto.server import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

from previewbot.feeds import s3 as storage


class Server:
    """As servers other than AWS often do, it refuses checksums and ACLs. `refuses` adds to that."""

    def __init__(self):
        self.refuses = lambda request: None
        self.s3 = create_backend_app("s3")
        self.http = make_server("127.0.0.1", 0, self.answer, threaded=True)
        self.url = f"http://127.0.0.1:{self.http.port}"
        plain = boto3.session.Config(request_checksum_calculation="when_required")
        keys = {"aws_access_key_id": "key", "aws_secret_access_key": "secret"}
        self.client = boto3.Session().client("s3", "us-east-1", endpoint_url=self.url, config=plain, **keys)

    def answer(self, environ, start):
        request = Request(environ, populate_request=False)
        unknown = any(re.match("x-amz-(acl|trailer|.*checksum-(?!mode))", name.lower()) for name, _ in request.headers)
        if status := 501 if unknown else self.refuses(request):
            request.get_data()
            return Response("<Error><Code>Refused</Code></Error>", status)(environ, start)
        return self.s3(environ, start)

    def objects(self):
        keys = [each["Key"] for each in self.client.list_objects_v2(Bucket=self.bucket).get("Contents", [])]
        return {key: self.client.get_object(Bucket=self.bucket, Key=key)["Body"].read() for key in keys}

    def feeds(self):
        return {key: lines(data) for key, data in self.objects().items()}

    def uri(self, key):
        return f"s3://{self.bucket}/{key}"


@pytest.fixture(scope="module")
def server():
    server = Server()
    threading.Thread(target=server.http.serve_forever, args=[0.05], daemon=True).start()
    yield server
    server.http.shutdown()


@pytest.fixture
def s3(server, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    access = {"ENDPOINT_URL": server.url, "ACCESS_KEY_ID": "key", "SECRET_ACCESS_KEY": "secret"}
    for name, value in (access | {"EC2_METADATA_DISABLED": "true", "MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(storage, "_RETRY_PAUSES", (0, 0, 0))
    server.refuses = lambda request: None
    server.bucket = uuid.uuid4().hex
    server.client.create_bucket(Bucket=server.bucket)
    return server


def lines(data):
    return [json.loads(line)["line"] for line in gzip.decompress(data).splitlines()]
