"""Starts the real server, and drives it in Chromium."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

COMMAND = [sys.executable, "-m", "gridwhy_dashboard"]
# The headless shell draws the same pages, and spends nothing on a window's toolbar for each visitor.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
SETTLED = """() => !document.documentElement.classList.contains("busy")
    && document.querySelector("main h1, main h2, main .notice")
    && [...document.querySelectorAll(".plot")].every((plot) => plot.dataset.drawn === "true")"""


class Server:
    def __init__(self, workspace, *options, env=None, port=0, command=COMMAND):
        self.workspace = Path(workspace)
        self.log = self.workspace.with_name(f"{self.workspace.name}.log")
        self.log.parent.mkdir(parents=True, exist_ok=True)
        arguments = ["serve", "--no-browser", "--port", str(port), "--workspace", str(workspace), *options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*command, *arguments], stderr=log, env=os.environ | (env or {}))
        while not (found := re.search(r"gridwhy is at (\S+)/ ", self.log.read_text())):
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)
        self.url = found[1]
        self.port = urlsplit(self.url).port

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(20)


class Visitor:
    """One person's browser tab. `problems` gathers console errors, and requests to other hosts."""

    def __init__(self, browser, url, *, dark=False, size=(1280, 720), **options):
        viewport = {"width": size[0], "height": size[1]}
        self.context = browser.new_context(viewport=viewport, color_scheme="dark" if dark else "light", **options)
        self.url, self.page, self.problems = url, self.context.new_page(), []
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on(
            "request", lambda sent: url in sent.url or sent.url[:5] == "data:" or self.problems.append(sent.url)
        )

    def open(self, path):
        self.page.goto(self.url + path)
        return self.settle()

    def settle(self):
        """Wait until the page matches its address and every chart is drawn."""
        deadline = time.monotonic() + 90
        while not self.page.evaluate(f"!!({SETTLED})()"):  # wait_for_function needs eval, which the pages forbid
            assert time.monotonic() < deadline, f"the page did not settle: {self.problems}"
            self.page.wait_for_timeout(15)
        return self.page

    def click(self, name):
        """The first link or button of exactly that name."""
        link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
        link.or_(button).first.click()
        return self.settle()

    def fill(self, label, text):
        self.page.get_by_label(label).first.fill(text)
        return self.settle()

    def upload(self, label, *paths):
        self.page.locator(f'input[type=file][aria-label="{label}"]').set_input_files(
            paths[0] if len(paths) == 1 else list(paths)
        )
        return self.settle()

    def download(self, name):
        with self.page.expect_download() as arrived:
            self.click(name)
        return arrived.value

    @property
    def text(self):
        return self.page.locator("body").inner_text()

    def accessibility_faults(self):
        """What axe-core finds serious or critical."""
        from axe_playwright_python.sync_playwright import Axe

        found = Axe().run(self.page).response["violations"]
        grave = [fault for fault in found if fault["impact"] in ("serious", "critical")]
        return [f"{fault['id']}: {node['html'][:200]}" for fault in grave for node in fault["nodes"]]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()
