"""Find a language's pipeline on this machine, fetching it on first need."""

import asyncio
import json
import os
import tempfile
from functools import cache
from importlib import metadata, util
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from language.catalogue import NAMES, LanguageError, pipeline_name


def pipelines_folder() -> Path:
    return Path(os.environ.get("LOQUELA_PIPELINES") or user_cache_path("loquela") / "pipelines")


@cache
def locate(code: str) -> Path:
    """The folder that `spacy.load` reads: an installed package, else the pipelines folder, else a download."""
    name = pipeline_name(code)
    installed = util.find_spec(name)
    if installed and installed.origin:
        return next(Path(installed.origin).parent.glob(f"{name}-*"))
    folder = pipelines_folder() / name
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _download(code, folder)
    return folder


@cache
def version(code: str) -> str:
    """Names everything that decides an annotation, without loading spaCy."""
    meta = json.loads((locate(code) / "meta.json").read_bytes())
    return f"{pipeline_name(code)}-{meta['version']}/spacy-{_spacy_series()}"


def _spacy_series() -> str:
    return ".".join(metadata.version("spacy").split(".")[:2])


def _download(code: str, folder: Path) -> None:
    name = pipeline_name(code)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            asyncio.run(_extract_from_conda_forge(name, Path(scratch)))
        except Exception as error:  # rattler's errors share no base class
            raise LanguageError(
                f"The {NAMES[code]} pipeline could not be fetched ({error}). "
                f"Install the Python package {name}, or copy the pipeline to {folder}."
            ) from error
        next(Path(scratch).glob(f"package/site-packages/{name}/{name}-*")).rename(folder)


async def _extract_from_conda_forge(name: str, scratch: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    spec = f"spacy-model-{name} {_spacy_series()}.*"
    found = await Gateway(cache_dir=scratch / "index").query(["conda-forge"], ["noarch"], [spec], recursive=False)
    records = [record for source in found for record in source]
    if not records:
        raise LookupError(f"conda-forge has no {spec}")
    newest = max(records, key=lambda record: (record.version, record.build_number))
    await download_and_extract(Client(), newest.url, scratch / "package", newest.sha256)
