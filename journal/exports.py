"""Lets a package list its public names once, and still import each only when it is used."""

import ast
from typing import Any


def load_on_first_use(package: dict[str, Any]) -> None:
    """Export, lazily, the names that a package's `__init__.py` imports under `if TYPE_CHECKING`."""
    # Importing them all would double the time that `ccs list` takes.
    tree = ast.parse(package["__loader__"].get_data(package["__file__"]))
    blocks = (block.body for block in tree.body if isinstance(block, ast.If))
    imports = (line for block in blocks for line in block if isinstance(line, ast.ImportFrom))
    homes = {alias.name: str(line.module) for line in imports for alias in line.names}

    def load(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module '{package['__name__']}' has no attribute '{name}'")
        package[name] = getattr(__import__(homes[name], fromlist=[name]), name)
        return package[name]

    package.update(__all__=sorted(homes), __getattr__=load, __dir__=lambda: sorted(homes))
