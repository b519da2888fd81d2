"""Runs the command that $QLASP names, against one side of the second implementation."""

import os
import random
import socket
from contextlib import ExitStack
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

from exchange import PASSWORD, PASSWORD_PAPER, Credential
from tls import Client, Server

QLASP = Path(os.environ.get("QLASP", Path(__file__).parents[2] / "target/release/qlasp")).resolve()
LOGIN = ("--password-file", "password", "--realm", "example.org", "--user", "backup")


class Command:
    """The latest process that a test has started."""

    def __init__(self, suite, directory, cleanup):
        self.suite, self.directory, self.cleanup = suite, directory, cleanup
        self.write("password", b"correct horse\n")

    def write(self, name, data):
        (self.directory / name).touch(0o600)
        (self.directory / name).write_bytes(data)

    def credential(self, **changes):
        right = {"password": b"correct horse", "realm": b"example.org", "user": b"backup"}
        return Credential(**{"suite": self.suite, **right, **changes})

    def start(self, *arguments, stdin=b""):
        self.write("stdin", stdin)
        with open(self.directory / "stdin") as i, open(self.directory / "stdout", "w") as o:
            process = Popen([QLASP, *arguments], stdin=i, stdout=o, stderr=PIPE, cwd=self.directory)
        self.process = self.cleanup.enter_context(process)
        self.cleanup.callback(process.kill)

    def log(self, prefix):
        """Waits for the next line that begins with `prefix`."""
        lines = (line.decode() for line in self.process.stderr)
        return next((line for line in lines if line.startswith(prefix)), "")

    def result(self):
        return self.process.wait(), (self.directory / "stdout").read_bytes()

    def listen(self, login=LOGIN, stdin=b"pong"):
        self.start("listen", "127.0.0.1:0", "--suite", self.suite.name, *login, stdin=stdin)
        self.port = int(self.log("listening on").rpartition(":")[2])

    def client(self, **changes):
        connection = self.cleanup.enter_context(socket.create_connection(("127.0.0.1", self.port)))
        return Client(connection, self.credential(**changes))

    def connect(self, stdin=b"pong"):
        """Returns the server that the command has reached, with the ClientHello read."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = f"127.0.0.1:{listener.getsockname()[1]}"
            self.start("connect", address, "--suite", self.suite.name, *LOGIN, stdin=stdin)
            server = Server(self.cleanup.enter_context(listener.accept()[0]), self.credential())
        server.receive_hello()
        return server

    def assert_serves(self, **changes):
        client = self.client(**changes)
        client.hello()
        client.finish()
        assert client.pipe(b"ping") == b"pong"
        assert self.result() == (0, b"ping")


@pytest.fixture(params=[PASSWORD, PASSWORD_PAPER], ids=lambda suite: suite.name)
def suite(request):
    return request.param


@pytest.fixture
def qlasp(suite, tmp_path, request):
    random.seed(request.node.name)
    with ExitStack() as cleanup:
        yield Command(suite, tmp_path, cleanup)
