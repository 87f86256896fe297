"""Whether Python code can change a file only through the programs that it starts."""

import ast

MODULES = {"subprocess", "os", "sys", "shutil", "json", "re", "time", "datetime", "pathlib", "shlex", "sqlite3"}
STARTERS = {"run", "call", "check_call", "check_output", "Popen", "system", "popen"}
HARMLESS = {
    "print", "len", "str", "int", "float", "list", "set", "dict", "tuple", "sorted", "range", "enumerate", "zip", "any",
    "all", "min", "max", "sum", "Path", "home", "join", "split", "splitlines", "strip", "rstrip", "lstrip", "lower",
    "upper", "startswith", "endswith", "format", "decode", "get", "getenv", "items", "keys", "values", "append",
    "dumps", "findall", "search", "match", "group", "sleep", "time", "now", "which", "exit", "quote", "wait",
    "communicate", "read", "read_text", "exists", "expanduser", "loads",
}  # fmt: skip


def starts_in(tree: ast.AST) -> list[ast.Call] | None:
    """The calls that start a program. None if it may do more than that."""
    nodes, starts = list(ast.walk(tree)), []
    defined = {each.name for each in nodes if isinstance(each, ast.FunctionDef)}
    for node in nodes:
        match node:
            case ast.Import(names) if any(each.name.partition(".")[0] not in MODULES for each in names):
                return None
            case ast.ImportFrom(module, names) if module not in MODULES or any(each.asname for each in names):
                return None
            case ast.Call(ast.Name(name)) if name in defined:
                pass
            case ast.Call(ast.Name(name) | ast.Attribute(_, name)) if name in STARTERS or name in HARMLESS:
                starts += [node] * (name in STARTERS)
            case ast.Call():
                return None
    return starts
