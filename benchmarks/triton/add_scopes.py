"""Puts one scope around the body of each innermost loop of a kernel, or else around all of it."""

import ast
import importlib.util
import itertools
import sys
from pathlib import Path
from typing import Any

import accelscope.triton as ascope
import triton
import triton.profiler.language as pl

LOOPS = (ast.For, ast.While)
_serials = itertools.count()


def _statement(text: str) -> Any:
    return ast.parse(text).body[0]


def _within(head: str, body: list[ast.stmt]) -> list[ast.stmt]:
    block = _statement(f"with {head}: pass")
    block.body = body
    return [block]


class _Rewriter:
    def __init__(self, kernel: Any, tool: str) -> None:
        self.tool = tool
        self.symbols = dict(kernel.fn.__globals__)
        self.functions: dict[str, ast.FunctionDef] = {}
        self.scopes = 0

    def callee(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            function = self.symbols.get(node.func.id)
            if isinstance(function, triton.JITFunction) and self.loops(function.parse().body):
                return function
        return None

    def loops(self, body: list[ast.stmt]) -> bool:
        nodes = (node for statement in body for node in ast.walk(statement))
        return any(isinstance(node, LOOPS) or self.callee(node) for node in nodes)

    def scoped(self, body: list[ast.stmt]) -> list[ast.stmt]:
        self.scopes += 1
        name = f"'step {self.scopes}'"
        if self.tool == "accelscope":
            return _within(f"ascope.scope(timeline, {name})", body)
        return [_statement(f"pl.enter_scope({name})"), *body, _statement(f"pl.exit_scope({name})")]

    def rewrite(self, function: Any) -> ast.FunctionDef:
        if function.__name__ in self.functions:
            return self.functions[function.__name__]
        tree: ast.FunctionDef = function.parse().body[0]
        self.functions[function.__name__] = tree
        self.symbols = function.fn.__globals__ | self.symbols
        tree.decorator_list = [ast.parse("triton.jit", mode="eval").body]
        tree.args.args.insert(0, ast.arg("timeline"))
        for node in list(ast.walk(tree)):
            if isinstance(node, LOOPS) and not self.loops(node.body):
                node.body = self.scoped(node.body)
            elif isinstance(node, ast.Call) and (callee := self.callee(node)):
                self.rewrite(callee)
                node.args.insert(0, ast.Name("timeline"))
        return tree


def with_scopes(kernel: Any, tool: str, folder: Path) -> Any:
    """A copy for "accelscope" or "proton", whose first argument is `timeline`."""
    rewriter = _Rewriter(kernel, tool)
    tree = rewriter.rewrite(kernel)
    # Triton allows no return inside a `with`.
    returns = [any(isinstance(node, ast.Return) for node in ast.walk(part)) for part in tree.body]
    first = len(returns) - returns[::-1].index(True) if any(returns) else 0
    body = tree.body[first:] if rewriter.scopes else rewriter.scoped(tree.body[first:])
    tree.body[first:] = _within("ascope.record(timeline)", body) if tool == "accelscope" else body

    path = folder / f"{kernel.__name__}_{next(_serials)}.py"
    functions = map(ast.fix_missing_locations, rewriter.functions.values())
    path.write_text("\n\n".join(map(ast.unparse, functions)) + "\n")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    vars(module).update({k: v for k, v in rewriter.symbols.items() if not k.startswith("__")})
    vars(module).update(ascope=ascope, pl=pl, triton=triton)
    spec.loader.exec_module(module)
    return getattr(module, kernel.__name__)
