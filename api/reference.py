"""The API reference, from the docstrings: `python -m stripescan.reference`."""

import ast
import inspect
from collections.abc import Iterator
from importlib import import_module
from itertools import zip_longest
from typing import Any

PUBLIC = [
    "stripescan",
    *(f"stripescan.{name}" for name in ("core", "scenes", "sim", "hardware", "recognizer")),
    *(
        f"stripescan.recognizer.{name}"
        for name in ("actions", "extraction", "geometry", "estimators", "methods")
    ),
    *(
        f"stripescan.workflows.{name}"
        for name in (
            *("dataset", "kinds", "evaluation", "sweep", "regression"),
            *("calibration", "exchange", "preview", "detection", "live"),
        )
    ),
]
"""The public modules. Anything deeper may move between releases."""

_PREFACE = """\
# API reference

Import from the modules on this page; anything deeper may move between releases. Bad input raises
`InputError`. [Python](../guide/python.md) has examples. This page is generated:
`python -m stripescan.reference > docs/reference/api.md`.
"""


def reference() -> str:
    """The page, as Markdown. A name is described under the first module that gives it."""
    lines, described = [_PREFACE], set()
    for module in map(import_module, PUBLIC):
        members = {name: getattr(module, name) for name in sorted(module.__all__)}
        new = {
            name: member
            for name, member in members.items()
            if (inspect.isclass(member) or inspect.isroutine(member)) and member not in described
        }
        described.update(new.values())
        lines.append(f"## `{module.__name__}`\n")
        if others := [f"`{name}`" for name in members if name not in new]:
            lines.append(f"Also here: {', '.join(others)}.\n")
        for name, member in new.items():
            lines += _entry(name, member)
    return "\n".join(lines)


def _entry(name: str, member: Any) -> Iterator[str]:
    node = _parsed(member)
    yield f"### `{name}`\n"
    if isinstance(node, ast.FunctionDef):
        yield f"`{_signature(name, node)}`\n"
    if text := ast.get_docstring(node):
        yield f"{text}\n"
    if inspect.isclass(member):
        rows: dict[str, str] = {}
        for base in member.__mro__:
            if base.__module__.startswith("stripescan."):
                rows |= {key: row for key, row in _rows(name, _parsed(base)) if key not in rows}
        if rows:
            yield "\n".join(["| Member | Meaning |", "|---|---|", *rows.values()]) + "\n"


def _rows(owner: str, definition: Any) -> Iterator[tuple[str, str]]:
    """The name and the table row of a class's constructor, fields, properties and methods."""
    for node, following in zip_longest(definition.body, definition.body[1:]):
        match node, following:
            case ast.FunctionDef(name), _:
                decorators = "".join(map(ast.unparse, node.decorator_list))
                form = _signature(owner if name == "__init__" else name, node)
                form = f"{owner}.{form}" if "classmethod" in decorators else form
                form, text = name if "property" in decorators else form, ast.get_docstring(node)
            case ast.AnnAssign(ast.Name(name), kind), _:
                documented = isinstance(following, ast.Expr)
                form = f"{name}: {ast.unparse(kind)}"
                text = ast.literal_eval(following.value) if documented else ""
            case _:
                continue
        if name == "__init__" or not name.startswith("_"):
            cells = (" ".join(cell.split()).replace("|", "\\|") for cell in (form, text or ""))
            yield name, "| `{}` | {} |".format(*cells)


def _signature(name: str, function: ast.FunctionDef) -> str:
    function.args.args = [each for each in function.args.args if each.arg not in ("self", "cls")]
    result = ast.unparse(function.returns) if function.returns else "None"
    arrow = f" -> {result.strip(chr(39))}" * (result != "None")
    return f"{name}({ast.unparse(function.args)}){arrow}"


def _parsed(member: Any) -> Any:
    return ast.parse(inspect.getsource(member)).body[0]


if __name__ == "__main__":
    print(reference(), end="")
