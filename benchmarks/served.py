"""A running installation, watched from outside and used through its pages and its API."""

import json
import os
import re
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import psutil
import requests
from mechanicalsoup import StatefulBrowser

from benchmarks.harness import ROOT, Timing


class Watch:
    """A running command and its children."""

    def __init__(self, process: subprocess.Popen, home: str) -> None:
        self.process, self.home = process, home
        self.restart()

    def restart(self) -> None:
        self.began, self.peak = time.perf_counter(), 0.0
        self.spent: dict[int, float] = {}
        self._look()
        self.before = sum(self.spent.values())

    def timing(self) -> Timing:
        self._look()
        return Timing("", time.perf_counter() - self.began, sum(self.spent.values()) - self.before, self.peak)

    def ask(self, query: str) -> list[tuple]:
        with closing(sqlite3.connect(Path(self.home, "loquela.sqlite3"), timeout=60)) as database:
            return database.execute(query).fetchall()

    def until(self, query: str) -> None:
        while not self.ask(query):
            if self.process.poll() is not None:
                raise SystemExit(f"The command ended before: {query}")
            self._look()
            time.sleep(0.05)

    def until_idle(self) -> None:
        self.until("SELECT 1 WHERE NOT EXISTS (SELECT 1 FROM jobs_job WHERE finished IS NULL)")
        if failed := self.ask("SELECT error FROM jobs_job WHERE error != ''"):
            raise SystemExit(failed[0][0])

    def family(self) -> list[psutil.Process]:
        root = psutil.Process(self.process.pid)
        return [root, *root.children(recursive=True)]

    def _look(self) -> None:
        with suppress(psutil.Error):
            for each in self.family():
                self.spent[each.pid] = sum(each.cpu_times()[:2])
                self.peak = max(self.peak, each.memory_info().rss / 1e6)


@contextmanager
def running(home: str, *arguments: object, **environment: str) -> Iterator[Watch]:
    command = [sys.executable, str(ROOT / "manage.py"), *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, env=os.environ | environment | {"LOQUELA_HOME": home}, **pipes) as process:
        watch = Watch(process, home)
        try:
            yield watch
        finally:
            with suppress(psutil.Error):
                for each in watch.family():
                    each.kill()


class Visitor:
    """The first account of a new installation, with a study named Study."""

    def __init__(self, watch: Watch) -> None:
        self.watch, self.browser, self.token = watch, StatefulBrowser(raise_on_404=True), ""
        self.browser.session.trust_env = False
        link = next(found[0] for line in watch.process.stdout if (found := re.search(r"http://\S+/link/\S+", line)))
        self.site = "/".join(link.split("/")[:3])
        self.browser.open(link)
        self.post(f"{self.site}/studies/new/", {"name": "Study", "language": "en"})
        watch.until("SELECT 1 FROM jobs_workerpresence")

    def open(self, address: str) -> requests.Response:
        return self._checked(self.browser.open(self._whole(address)))

    def post(self, address: str, data: dict | None = None, **more: Any) -> requests.Response:
        data = (data or {}) | {"csrfmiddlewaretoken": self.browser.session.cookies["csrftoken"]}
        return self._checked(self.browser.session.post(self._whole(address), data, **more))

    def submit(self, address: str, field: str, **changes: object) -> requests.Response:
        """The page's form that has this field, as the page fills it in."""
        self.open(address)
        form = self.browser.select_form(f'form:has([name="{field}"])')
        for name, value in changes.items():
            form[name] = value
        return self._checked(self.browser.submit_selected())

    def api(self, verb: str, address: str, **more: Any) -> Any:
        url, headers = urljoin(f"{self.site}/api/studies/study/", address), {"Authorization": f"Bearer {self.token}"}
        response = self._checked(self.browser.session.request(verb, url, headers=headers, **more))
        return response.json() if response.content and "json" in response.headers["Content-Type"] else response.content

    def upload(self, path: Path, consent: list[str]) -> None:
        """A file or a folder, through the preview and its confirmation."""
        files = sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]
        paths = json.dumps([file.relative_to(path.parent).as_posix() for file in files])
        uploads = [("uploads", (file.name, file.read_bytes())) for file in files]
        page = self.post("imports/", {"paths": paths, "consent": consent}, files=uploads).url
        self.watch.until_idle()
        preview = re.search(r'name="preview" value="(\d+)"', self.open(page).text)[1]
        self.post(page, {"preview": preview, "consent": consent, "confirm": ""})

    def _whole(self, address: str) -> str:
        return urljoin(f"{self.site}/studies/study/", address)

    @staticmethod
    def _checked(response: requests.Response) -> requests.Response:
        if not response.ok:
            raise SystemExit(f"{response.url} answered {response.status_code}: {response.text[:300]}")
        return response
