"""The plugin's share of a real scripted run of 50 calls."""

import compileall
import time

from offcuts.conformance.testing import Ask, ScriptedHermes, call
from offcuts.fixture_gen.locate import resolve_build
from support import NEWEST, copy_checkout, text_of

RUNS = 3
# Stands in for the plugin's entry point. It adds up the time for which Hermes waits on `register` and on callbacks,
# and apart from that the processor time of the loading, which runs on a thread of its own.
STOPWATCH = """
import importlib, time
spent = {"register": 0.0, "callbacks": 0.0, "loading": 0.0, "commands": 0.0, "provider": 0.0}
def timed(function, name="callbacks", clock=time.perf_counter):
    def call(*arguments, **options):
        started = clock()
        try:
            return function(*arguments, **options)
        finally:
            spent[name] += clock() - started
    return call
class Context:
    def __init__(self, ctx):
        self.ctx = ctx
    def __getattr__(self, name):
        return getattr(self.ctx, name)
    def register_hook(self, name, callback):
        self.ctx.register_hook(name, timed(callback))
    def register_middleware(self, name, callback):
        def middleware(next_call, **rest):
            return timed(callback)(next_call=timed(next_call, "provider"), **rest)
        self.ctx.register_middleware(name, middleware)
def load(ctx):
    registration = importlib.import_module(".plugin.registration", __name__).Registration
    registration._load = timed(registration._load, "loading", time.thread_time)
    registration(Context(ctx)).register()
def register(ctx):
    # Hermes imports this for any plugin's slash command. Its CLI and its gateway import it anyway.
    timed(importlib.import_module, "commands")("hermes_cli.commands")
    timed(load, "register")(ctx)
    ctx.register_command("spent", lambda raw: " ".join(map(str, spent.values())))
"""


def test_fifty_calls(tmp_path):
    plugin = copy_checkout(tmp_path / "offcuts")
    (plugin / "__init__.py").write_text(STOPWATCH)
    compileall.compile_dir(plugin, quiet=2)
    files = {f"f{n}.py": f"# {n}\n" + text_of(8_000) for n in range(50)}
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
            registering, callbacks, loading, commands, provider = map(float, session.shown[-1]["reply"].split())
            callbacks -= provider
            print(
                f"\nthe run {whole:.1f} s; register {registering:.3f} s, callbacks {callbacks:.3f} s: "
                f"{(registering + callbacks) / whole:.2%}; loading, in the background, {loading:.3f} s of processor; "
                f"Hermes's own import for slash commands {commands:.3f} s",
                end="",
            )
            assert "Tool limits" in str(session.requests[10]), "most hooks came before the plugin had loaded"
            assert len(session.rows) == 50
