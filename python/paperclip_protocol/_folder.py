"""Finds the actions in a folder or a file."""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._action import declaration_of


class NoActions(ValueError):
    """A path that cannot be served, through no fault of the code in it."""


def agent_id_of(path: Path) -> str:
    """The name of the file or folder, or of the folder that holds a file such as agent.py."""
    name = path.parent.name if path.name in ("agent.py", "main.py", "app.py") else path.stem
    return re.sub("[^a-z0-9_-]+", "-", name.lower()).strip("_-")[:128] or "python"


def find_actions(path: Path) -> list[Callable[..., Any]]:
    if path.is_dir():
        folder, files = path, sorted(path.glob("[!_.]*.py"))
    elif path.is_file() and path.suffix == ".py":
        folder, files = path.parent, [path]
    else:
        raise NoActions(f"{path} is not a folder or a .py file.")
    sys.path.insert(0, str(folder))
    found = []
    for file in files:
        module = importlib.import_module(file.stem)
        if Path(getattr(module, "__file__", None) or "").resolve() != file.resolve():
            raise NoActions(f'Python already has a module "{file.stem}". Rename {file}.')
        found += [value for value in vars(module).values() if declaration_of(value)]
    if not found:
        raise NoActions(f'{path} has no actions. Put @paperclip_action("name") on a function.')
    # One file may import another's action.
    return list(dict.fromkeys(found))
