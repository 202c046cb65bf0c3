"""Run the product as its users do: commands, a server and workers, each a real process."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

MANAGE = Path(__file__).resolve().parent.parent / "manage.py"


@contextmanager
def own_servers():
    """The environment of an installation with a database, and a Redis database, of its own."""
    environment = {}
    if url := os.environ.get("REDIS_URL"):
        number = 1 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
        environment["REDIS_URL"] = urlsplit(url)._replace(path=f"/{number}").geturl()
    if not (url := os.environ.get("DATABASE_URL")):
        yield environment
        return
    name = f"loquela_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        yield environment | {"DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl()}
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def private_servers():
    """The environment of a PostgreSQL and a Redis that nothing else uses, so that a test may restart them."""
    show = "import json, os; print(json.dumps(dict(os.environ)), flush=True); input()"
    command = [MANAGE.parent / ".ci" / "with-servers", sys.executable, "-c", show]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as servers:
        try:
            environment = json.loads(servers.stdout.readline())
            yield {name: environment[name] for name in ("DATABASE_URL", "REDIS_URL", "RESTART_POSTGRES")}
        finally:
            servers.stdin.write("\n")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


class Installation:
    def __init__(self, home, environment):
        self.home, self.started = home, []
        self.environment = os.environ | environment | {"LOQUELA_HOME": str(home)}
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)

    def __call__(self, *arguments, ok=True, **environment):
        done = subprocess.run(
            self._command(arguments), env=self.environment | environment, capture_output=True, text=True, timeout=900
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **more):
        return json.loads(self(*arguments, "--json", **more).stdout)

    def python(self, code):
        return self("shell", "--verbosity", "0", "--command", code).stdout.strip()

    def start(self, *arguments, **environment):
        # Nothing reads a worker's log, and a full pipe would halt the worker.
        pipes = {"stdout": subprocess.PIPE, "stderr": None if "worker" in arguments else subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(self._command(arguments), env=self.environment | environment, **pipes))
        return self.started[-1]

    def serve(self, command="serve"):
        """The server's process and its sign-in link."""
        server = self.start(command, "--port", "0")
        for line in server.stdout:
            if found := re.search(r"http://\S+/link/\S+", line):
                return server, found[0]
        raise AssertionError(server.stderr.read())

    def stop(self):
        for process in self.started:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)

    @staticmethod
    def _command(arguments):
        return [sys.executable, MANAGE, *map(str, arguments)]
