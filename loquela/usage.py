"""The list of commands. It reads their source and does not import it, so that it needs no installation and no wait."""

import ast
import shutil
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADINGS = {
    "loquela": "Running an installation",
    "jobs": "Running an installation",
    "accounts": "Running an installation",
    "studies": "Studies and their data",
    "features": "Measures and analyses",
    "modeling": "Measures and analyses",
}


def overview() -> str:
    sections: dict[str, dict[str, str]] = {}
    for package, heading in HEADINGS.items():
        for module in (ROOT / package / "management" / "commands").glob("[!_]*.py"):
            sections.setdefault(heading, {})[module.stem] = _help_of(module)
    lines = ["usage: loquela COMMAND [options]", "", "`loquela COMMAND --help` describes a command's options."]
    width = max(shutil.get_terminal_size().columns, 60)
    for heading, commands in sections.items():
        lines += ["", heading]
        for name, text in sorted(commands.items()):
            lines.append(textwrap.fill(text, width, initial_indent=f"  {name:<20} ", subsequent_indent=" " * 23))
    return "\n".join([*lines, "", "`loquela help --commands` also lists Django's own, such as `migrate` and `shell`."])


def _help_of(module: Path) -> str:
    for command in ast.parse(module.read_bytes()).body:
        if isinstance(command, ast.ClassDef) and command.name == "Command":
            for statement in command.body:
                match statement:
                    case ast.Assign(targets=[ast.Name("help")], value=ast.Constant(str(text))):
                        return text
    return "See its --help."
