"""Child processes that never outlive their parent. A spawned child imports this module before Django is set up."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from multiprocessing.process import BaseProcess
from typing import Any

import django
from django.db import connections
from django.utils.module_loading import import_string

# A forked child starts at once and shares the loaded libraries, but macOS's own libraries do not survive a fork.
START_METHOD = os.environ.get("LOQUELA_START_METHOD") or ("fork" if sys.platform == "linux" else "spawn")
FORKS = START_METHOD == "fork"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def start(function: str, *arguments: Any, when_orphaned: signal.Signals) -> BaseProcess:
    """Call the function with this dotted path in a new process, which gets the signal if this one dies."""
    connections.close_all()
    gc.freeze()  # what is loaded stays shared with a forked child, and out of its garbage collections
    context: Any = multiprocessing.get_context(START_METHOD)
    process = context.Process(target=_enter, args=(function, arguments, os.getpid(), when_orphaned), daemon=True)
    process.start()
    return process


def _enter(function: str, arguments: tuple[Any, ...], parent: int, when_orphaned: signal.Signals) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent decides what happens
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.dup2(2, 1)  # standard output carries the parent's result
    gc.set_threshold(20_000)  # the command's own is higher, but this process lives long and handles large arrays
    threading.Thread(target=_watch, args=(parent, when_orphaned), daemon=True).start()
    if not FORKS:
        django.setup()
    import_string(function)(*arguments)


def _watch(parent: int, when_orphaned: signal.Signals) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), when_orphaned)
