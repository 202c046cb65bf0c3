import tomllib
from fnmatch import fnmatch

from tests.conftest import ROOT


def test_a_wheel_is_told_to_hold_every_template_static_file_and_data_file():
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    patterns = ["*.py", *setuptools["package-data"]["*"]]
    packages = [ROOT / name.rstrip("*") for name in setuptools["packages"]["find"]["include"]]
    files = [path for package in packages for path in package.rglob("[!.]*") if path.is_file()]
    shipped = [path for path in files if "__pycache__" not in path.parts]
    assert ROOT / "templates" / "base.html" in shipped
    assert [path for path in shipped if not any(fnmatch(path.name, pattern) for pattern in patterns)] == []
