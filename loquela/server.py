"""Run the web server and a worker together until one ends or the operator stops them."""

import signal
import socket
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from jobs import processes
from jobs.command import interrupt_on_signals
from jobs.worker import Worker
from loquela.errors import UserError

# Longer than a proxy keeps an idle connection. Otherwise it may send a POST just as we close, and answer with a 502.
KEEPALIVE_SECONDS = 130


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "workers": min(4, processes.cores()),
            "threads": 8,
            "preload_app": processes.FORKS,
            "keepalive": KEEPALIVE_SECONDS,
            "graceful_timeout": 5,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return get_wsgi_application()


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise UserError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another with --port.") from error


def run_web_server(listener: socket.socket) -> None:
    WebServer(listener).run()


def serve(listener: socket.socket, *, with_worker: bool) -> None:
    if processes.FORKS:
        get_resolver().check()  # loads every page's code once, before the processes part
    web = processes.start("loquela.server.run_web_server", listener, when_orphaned=signal.SIGQUIT)
    listener.close()
    worker = None
    try:
        interrupt_on_signals()
        if with_worker:
            worker = Worker()
            worker.run(until=[web])
        web.join()
        raise UserError("The web server stopped by itself. Its last messages are above.")
    except KeyboardInterrupt:
        pass
    finally:
        web.terminate()
        if worker:
            worker.stop()
        web.join()
