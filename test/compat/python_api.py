"""Prints the Python package's public API. It parses the source, which every version reads alike."""

import ast
from collections.abc import Iterator
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "python" / "paperclip_protocol"


def parse(module: str) -> ast.Module:
    return ast.parse((PACKAGE / f"{module}.py").read_text("utf-8"))


def is_public(name: str) -> bool:
    return not name.startswith("_") or name.endswith("__")


def describe(node: ast.stmt, owner: str) -> Iterator[str]:
    marks = "".join(f" @{ast.unparse(mark)}" for mark in getattr(node, "decorator_list", []))
    if isinstance(node, ast.ClassDef):
        yield f"{owner}.{node.name}: class({', '.join(map(ast.unparse, node.bases))}){marks}"
        for member in node.body:
            yield from describe(member, f"{owner}.{node.name}")
    elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and is_public(node.name):
        kind = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
        returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        yield f"{owner}.{node.name}: {kind}({ast.unparse(node.args)}){returns}{marks}"
        for part in ast.walk(node) if node.name == "__init__" else []:
            if isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store):
                if ast.unparse(part.value) == "self" and is_public(part.attr):
                    yield f"{owner}.{part.attr}: attribute"
    elif isinstance(node, ast.AnnAssign) and is_public(ast.unparse(node.target)):
        yield f"{owner}.{ast.unparse(node)}"


def definitions(module: str, name: str) -> Iterator[ast.stmt]:
    for node in parse(module).body:
        if getattr(node, "name", None) == name:
            yield node
        elif isinstance(node, ast.ImportFrom) and node.level == 1 and node.module:
            if any(alias.name == name for alias in node.names):
                yield from definitions(str(Path(module).with_name(node.module)), name)


modules = [path.stem for path in PACKAGE.glob("*.py") if is_public(path.stem)]
modules += [f"{path.parent.name}/__init__" for path in PACKAGE.glob("*/__init__.py")]
for module in sorted(modules):
    owner = f"{PACKAGE.name}.{module}".replace("/", ".").removesuffix(".__init__")
    for node in ast.walk(parse(module)):
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            for name in sorted(ast.literal_eval(node.value)):
                print(f"{owner}.{name}")
                for definition in definitions(module, name):
                    print(*describe(definition, owner), sep="\n")
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add_argument":
            assert isinstance(node.func, ast.Attribute)
            command, argument = ast.unparse(node.func.value), ast.literal_eval(node.args[0])
            print(f"python -m {PACKAGE.name} {command} {argument}")
