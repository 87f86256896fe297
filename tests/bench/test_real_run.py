"""The plugin's share of a real scripted run of 50 calls."""

import compileall
import time

from offcuts.conformance.testing import Ask, ScriptedHermes, call
from offcuts.fixture_gen.locate import resolve_build
from support import NEWEST, ROOT, copy_checkout

RUNS = 5
# Stands in for the plugin's entry point, and adds up the time inside its import, `register` and callbacks.
STOPWATCH = """
import os, time
spent = {"first use": 0.0, "the rest": 0.0}
def timed(function):
    def call(*arguments, **options):
        started, loaded = time.perf_counter(), __name__ + ".plugin.runtime" in __import__("sys").modules
        try:
            return function(*arguments, **options)
        finally:
            spent["the rest" if loaded else "first use"] += time.perf_counter() - started
    return call
class Context:
    def __init__(self, ctx):
        self.ctx = ctx
    def register_hook(self, name, callback):
        self.ctx.register_hook(name, timed(callback))
    def register_middleware(self, name, callback):
        self.ctx.register_middleware(name, timed(callback))
def register(ctx):
    timed(lambda: __import__("importlib").import_module(".plugin", __name__).register(Context(ctx)))()
    ctx.register_command("spent", lambda raw: f"{spent['first use']} {spent['the rest']}")
"""


def test_fifty_calls(tmp_path):
    plugin = copy_checkout(tmp_path / "offcuts")
    (plugin / "__init__.py").write_text(STOPWATCH)
    compileall.compile_dir(plugin, quiet=2)
    files = {f"f{n}.py": f"# {n}\n" + (ROOT / "detectors/turn.py").read_text() for n in range(50)}
    calls = [
        call("read_file", path=name) if n % 2 else call("terminal", command=f"cat {name}")
        for n, name in enumerate(files)
    ]
    with ScriptedHermes(resolve_build(NEWEST)) as hermes:
        hermes.run(calls[:1], plugins=[plugin], files=files)
        for _ in range(RUNS):
            started = time.perf_counter()
            session = hermes.run([Ask(), *calls, Ask("/spent")], plugins=[plugin], files=files, fresh=True)
            whole = time.perf_counter() - started
            first, rest = map(float, session.shown[-1]["reply"].split())
            print(
                f"\nthe run {whole:.1f} s; loading {first:.3f} s, hooks {rest:.3f} s: {(first + rest) / whole:.1%}",
                end="",
            )
            assert len(session.rows) == 50
