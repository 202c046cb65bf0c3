"""Job functions for the tests."""

from jobs.attempt import Next
from loquela.errors import UserError

log = []


def parent(attempt):
    log.append(f"parent {attempt.job.rounds}")
    return None if attempt.job.rounds else Next("Children", [("child", {"name": n}) for n in attempt.params["names"]])


def child(attempt):
    name = attempt.params["name"]
    if name == "refuse":
        raise UserError("The cause.")
    if name == "crash":
        raise KeyError("Imogen Thackeray")
    with attempt.writing():
        log.append(name)


def undo(job):
    log.append("undone")
