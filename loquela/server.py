"""Run the web server and a worker together until one ends or the operator stops them."""

import multiprocessing
import socket
from multiprocessing.connection import wait
from typing import Any

from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from jobs import worker
from jobs.command import interrupt_on_signals
from loquela.errors import UserError


class WebServer(BaseApplication):
    def __init__(self, listener: socket.socket) -> None:
        self.listener = listener
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.fileno()}",
            "workers": min(4, worker.cores()),
            "threads": 8,
            "preload_app": True,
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


def serve(listener: socket.socket, *, with_worker: bool) -> None:
    get_resolver().check()  # loads every page's code once, before the processes part
    connections.close_all()
    web = multiprocessing.get_context("fork").Process(target=lambda: WebServer(listener).run())
    web.start()
    listener.close()
    background = worker.Worker() if with_worker else None
    interrupt_on_signals()
    try:
        wait([web.sentinel, *([background.process.sentinel] if background else [])])
        raise UserError("The web server or the worker stopped by itself. Its last messages are above.")
    except KeyboardInterrupt:
        pass
    finally:
        web.terminate()
        if background:
            background.stop()
        web.join()
