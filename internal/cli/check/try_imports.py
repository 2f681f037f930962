"""Compiles the files that request.json names and tries their imports, without running any of their own code.

Each line of the file `faults` beside it then says what will keep one of them from loading.
"""

import ast
import json
from collections.abc import Iterator
from pathlib import Path


def imports_of(tree: ast.Module, own: set[str]) -> Iterator[ast.stmt]:
    """Yield the imports that always run, but for those of the user's other files."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names = [node.module]
        else:
            continue
        if not any(name.split(".")[0] in own for name in names):
            yield node


def faults_of(path: str, own: set[str]) -> Iterator[str]:
    try:
        tree = ast.parse(Path(path).read_bytes(), path)
        compile(tree, path, "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError) as error:
        yield f"{path}:{getattr(error, 'lineno', None) or 1}: it will not load: {getattr(error, 'msg', error)}"
        return
    said = set()
    for node in imports_of(tree, own):
        try:
            exec(compile(ast.Module([node], []), path, "exec"), {})
        except (Exception, SystemExit) as error:
            cause = " ".join(str(error).split())
            if cause not in said:
                said.add(cause)
                yield f"{path}:{node.lineno}: it will not load: {cause}"


def main(folder: Path) -> None:
    request = json.loads((folder / "request.json").read_bytes())
    own = set(request["own"]) - {"salt"}
    faults = [fault for path in request["paths"] for fault in faults_of(path, own)]
    (folder / "faults").write_text("\n".join(faults), "utf-8")


main(Path(__file__).parent)
