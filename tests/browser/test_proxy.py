"""The nginx configuration in docs/team.md, run on loopback."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from crash_trials import until
from driving import Server, Visitor
from gridwhy.workspace.people import Role
from samples import record_files

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
PASSWORD = "a long phrase"


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def public_url(workspace, tmp_path):
    if not (NGINX and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this needs nginx and openssl")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(certify.split(), cwd=tmp_path, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"https://localhost:{port}/gridwhy"
    with Server(workspace.path, "--public-url", f"{url}/", env={"GRIDWHY_PASSWORD": PASSWORD}) as server:
        manual = (Path(__file__).parents[2] / "docs" / "team.md").read_text(encoding="utf-8")
        site = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":8050", f":{server.port}")
        site = site.replace("/etc/ssl/gridwhy", str(tmp_path))
        scratch = "".join(f"{kind}_temp_path temp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch} {site} }}"
        )
        with subprocess.Popen([NGINX, "-p", tmp_path, "-e", "stderr", "-c", "nginx.conf"]) as nginx:
            try:
                until(lambda: nginx.poll() is not None or listening(port), "nginx")
                yield url
            finally:
                nginx.terminate()


def test_a_team_signs_in_imports_and_reports_through_the_proxy(browser, public_url):
    stranger = browser.new_context(ignore_https_errors=True)
    for path in ("/", "/assets/logo.svg", "/download/log-exported"):
        assert stranger.request.get(public_url + path).status == 401
    stranger.close()

    tab = Visitor(
        browser, public_url, ignore_https_errors=True, http_credentials={"username": "", "password": PASSWORD}
    )
    page = tab.open("/")
    assert page.locator(".plot").count() >= 2
    tab.click("Lines")
    assert page.url == f"{public_url}/lines"
    files = record_files(4) | {"photo.bin": bytes(3_000_000)}  # past nginx's own limit of 1 MB
    sent = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    tab.upload("Import files or a .zip", *sent)
    page.get_by_text("4 found, 4 read").wait_for()

    tab.open("/log?find=1-3.cfg")
    assert "1-3.cfg" in tab.download("Export CSV").path().read_text(encoding="utf-8-sig")
    tab.click("1-3.cfg")
    assert page.url.startswith(f"{public_url}/decisions/")
    page.reload()
    assert tab.settle().locator(".plot").count()
    tab.context.close()
    assert not tab.problems


def test_an_account_signs_in_through_the_proxy(browser, public_url, workspace):
    workspace.accounts.add("chief", PASSWORD, Role.ADMINISTRATOR)
    tab = Visitor(browser, public_url, ignore_https_errors=True)
    page = tab.page
    assert tab.context.request.post(f"{public_url}/upload", data=bytes(5_000_000)).status == 401
    page.goto(f"{public_url}/trail?find=chief")
    page.get_by_label("Name").fill("chief")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_text("Added an account").wait_for()
    assert page.url == f"{public_url}/trail?find=chief"
    assert {(one["secure"], one["path"]) for one in tab.context.cookies()} == {(True, "/gridwhy/")}
    assert not tab.problems
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(f"{public_url}/sign-in")
    tab.context.close()
    # What the page was still fetching, such as Plotly for the next one, is rightly refused.
    assert all("401" in problem for problem in tab.problems), tab.problems
