"""What the measurements share: workspaces, the browser, and child processes with their time and memory."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import psutil
from platformdirs import user_cache_path

from driving import COMMAND, Server, Visitor, chromium

HERE = Path(__file__).parent
CACHE = user_cache_path("gridwhy-speed")
UV = os.environ.get("UV") or "uv"
PYTHON = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"
PEERS = ("explainerdashboard==0.5.8", "desdeo-brb[jax]==1.1.0", "py_dempster_shafer==0.7")


@dataclass
class Spent:
    seconds: float = 0.0
    megabytes: float = 0.0
    result: object = None
    peaks: dict = field(default_factory=dict)  # MB, of each process by its id


@contextmanager
def watching(pid):
    """The time that the block takes, and the most resident memory that a process and its children hold meanwhile."""
    spent, ended = Spent(), threading.Event()

    def sample():
        family, turn = [], 0
        while not turn or not ended.wait(0.02):
            with suppress(psutil.Error):
                if turn % 20 == 0:
                    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                held = {one.pid: one.memory_info().rss / 1e6 for one in family}
                spent.megabytes = max(spent.megabytes, sum(held.values()))
                spent.peaks |= {one: max(now, spent.peaks.get(one, 0)) for one, now in held.items()}
            turn += 1

    sampler, began = threading.Thread(target=sample), time.perf_counter()
    sampler.start()
    try:
        yield spent
    finally:
        spent.seconds = time.perf_counter() - began
        ended.set()
        sampler.join()


def run(*arguments, env=None):
    """A process from its start to its end. The result is its standard output."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(list(map(str, arguments)), stdout=out, stderr=errors, env=os.environ | (env or {}))
        with watching(process.pid) as spent:
            process.wait()
        out.seek(0), errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{arguments} failed: {errors.read().decode()[-2000:]}")
        spent.result = out.read()
    return spent


def _call(python, script, name, arguments):
    spent = run(python, HERE / script, name, json.dumps(arguments, default=str))
    result = json.loads(spent.result.splitlines()[-1])
    return Spent(result["seconds"], spent.megabytes, result)


@dataclass
class Bench:
    scratch: Path
    seed: int
    scale: float
    repeats: int
    stack: ExitStack
    before: str | None = None  # a commit to compare with

    def folder(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def _demo(self):
        folder = self.folder()
        self.call("build_demo", folder)
        return folder

    def workspace(self):
        """A new one, with the demo built."""
        return Path(shutil.copytree(self._demo, self.folder() / "workspace"))

    @cached_property
    def _earlier(self):
        """That commit's interpreter, in an environment of its own, and a workspace with its demo built."""
        commit = run("git", "-C", HERE, "rev-parse", "--short", self.before).result.decode().strip()
        tree, demo = CACHE / commit, self.folder()
        if not tree.exists():
            run("git", "-C", HERE.parents[2], "archive", "--output", self.scratch / "tree.tar", commit)
            shutil.unpack_archive(self.scratch / "tree.tar", tree)
        run(UV, "sync", "--locked", "--no-dev", "--python", sys.executable, "--project", tree)
        _call(tree / ".venv" / PYTHON, tree / HERE.relative_to(HERE.parents[2]) / "calls.py", "build_demo", [demo])
        return tree / ".venv" / PYTHON, demo

    def releases(self):
        """For this release, and for the earlier one if there is one: a function that starts a server on its demo."""
        yield partial(Server, self.workspace())
        if self.before:
            python, demo = self._earlier
            yield partial(Server, shutil.copytree(demo, self.folder() / "workspace"), command=[python, *COMMAND[1:]])

    def command(self, *arguments, workspace=None):
        return run(*COMMAND, *arguments, env={"GRIDWHY_WORKSPACE": str(workspace or self.workspace())})

    def call(self, name, *arguments):
        """A function of calls.py in a process of its own. Its time leaves out imports; its memory does not."""
        return _call(sys.executable, "calls.py", name, arguments)

    def peer_call(self, name, *arguments):
        return _call(self.peer_python, "peer_calls.py", name, arguments)

    @cached_property
    def peer_python(self):
        """The peers' own environment, made on first use."""
        folder = CACHE / "peers"
        python = folder / PYTHON
        made = folder / "made.txt"
        if not made.exists() or made.read_text() != repr(PEERS):
            run(UV, "venv", "--allow-existing", "--python", sys.executable, folder)
            run(UV, "pip", "install", "--compile-bytecode", "--python", python, *PEERS)
            made.write_text(repr(PEERS))
        return python

    @cached_property
    def browser(self):
        return self.stack.enter_context(chromium())

    @contextmanager
    def tab(self, url=""):
        """A first visit, with nothing cached and the stopwatch installed."""
        visitor = Visitor(self.browser, url)
        visitor.context.add_init_script(path=HERE / "stopwatch.js")
        try:
            yield visitor
        finally:
            visitor.context.close()

    @contextmanager
    def dashboard(self, workspace=None, path="/", serve=None):
        """A tab open on a running server."""
        with serve() if serve else Server(workspace or self.workspace()) as server, self.tab(server.url) as visitor:
            visitor.server = server
            visitor.open(path)
            yield visitor

    @contextmanager
    def peer_server(self, *arguments):
        """explainerdashboard's process and address."""
        with (self.folder() / "log").open("w") as log:
            called = [self.peer_python, HERE / "peer_dashboard.py", *arguments]
            process = subprocess.Popen(called, stdout=subprocess.PIPE, stderr=log, text=True, cwd=self.scratch)
            try:
                url = next((line.strip() for line in process.stdout if line.startswith("http://127.0.0.1:")), None)
                if url is None:
                    raise RuntimeError(Path(log.name).read_text()[-2000:])
                yield process, url
            finally:
                process.terminate()
                process.wait()
