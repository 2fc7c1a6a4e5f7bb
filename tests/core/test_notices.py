"""Notices, sent to mail and web servers on loopback."""

import io
import logging
import shutil
import ssl
import subprocess
import time
import traceback
from datetime import datetime

import pytest
import requests

from gridwhy.analysis.trace import Severity
from gridwhy.errors import GridwhyError
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.events import Events
from gridwhy.workspace.inbox.intake import Intake, add_demo
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.notices import addresses, outbox
from gridwhy.workspace.notices.destinations import Destinations
from gridwhy.workspace.notices.outbox import Notice, Outbox
from gridwhy.workspace.notices.telling import weigh_news
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from listening import FAR, NEAR, Mail, Webhook, examples, put

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:.imghdr")
SITE = "https://example.org/gridwhy/"


@pytest.fixture
def fresh(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def hook():
    with Webhook() as listening:
        yield listening


@pytest.fixture
def arrive(fresh, tmp_path):
    def take(name=NEAR, hours=0.0, arrived=True, **changes):
        path = put(tmp_path / "records" / f"{name} {hours}.cfg", name, hours, **changes)
        return Intake(fresh, arrived=arrived).files([path])[0].record_id

    return take


def deliver(workspace):
    while weigh_news(workspace):
        pass
    for destination in Destinations(workspace.database).all():
        box = Outbox(workspace.database, destination)
        box.sum_up()
        while box.send_next(SITE):
            pass


def test_an_event_is_told_once_however_it_is_regrouped_or_analysed_again(fresh, hook, arrive):
    Destinations(fresh.database).add(hook.url)
    near = arrive()
    deliver(fresh)
    (told,) = hook.taken
    assert fresh.decisions.get(Inbox(fresh).get(near).analysis).outcome.sentence in told["message"]
    assert told["message"].endswith(f"{SITE}lines?record={near}")
    assert "Northgate" in told["title"] and "(simulated)" in told["title"]

    far, events = arrive(FAR), Events(fresh)
    assert events.get(near).size == 2
    deliver(fresh)
    events.split(far)
    Intake(fresh).place()
    deliver(fresh)
    fresh.database.rows("UPDATE records SET severity = 0")  # as an earlier criterion had it
    Intake(fresh).again(Inbox(fresh).items())
    arrive()
    deliver(fresh)
    assert (len(hook.taken), events.count()) == (1, 2)

    later = arrive(hours=100)
    deliver(fresh)
    events.join(later, near)
    Intake(fresh).place()
    deliver(fresh)
    assert len(hook.taken) == 2


def test_each_destination_hears_of_its_own_severities_and_of_an_event_that_turns_out_worse(fresh, hook, arrive):
    Destinations(fresh.database).add(f"{hook.url}/all", 0)
    Destinations(fresh.database).add(f"{hook.url}/grave", Severity.SLOW_BREAKER)
    mild = arrive()
    deliver(fresh)
    assert hook.tried == ["/hook/all"]
    grave = arrive(next(name for name in examples()[0] if "slow" in name), arrived=False)
    Events(fresh).join(mild, grave)
    for _ in range(2):
        Intake(fresh).place()
        deliver(fresh)
        assert hook.tried == ["/hook/all", "/hook/grave"]


def test_what_was_there_before_an_old_import_and_the_demo_are_not_told(fresh, hook, arrive):
    before = arrive()
    Destinations(fresh.database).add(hook.url, 0)
    add_demo(fresh, [examples()[0][FAR]])
    arrive(hours=-5000, arrived=None)
    Inbox(fresh).reviewed(before)
    deliver(fresh)
    assert hook.tried == []
    today = arrive(hours=1, arrived=None, started=datetime.now().isoformat())
    deliver(fresh)
    Destinations(fresh.database).add(f"{hook.url}/later", 0)
    Inbox(fresh).reviewed(today)
    deliver(fresh)
    assert hook.tried == ["/hook"]


def test_choosing_a_lower_severity_brings_up_no_past_event(fresh, hook, arrive):
    destinations = Destinations(fresh.database)
    destination, past = destinations.add(hook.url, Severity.STANDING), arrive()
    deliver(fresh)
    destinations.choose(destination.id, Severity.CLEARED, True)
    Inbox(fresh).reviewed(past)
    arrive(hours=100, station="Later")
    deliver(fresh)
    assert [told["title"][:5] for told in hook.taken] == ["Later"]


def test_a_fault_that_keeps_coming_back_is_told_as_an_early_warning(fresh, hook, arrive):
    Destinations(fresh.database).add(hook.url, Severity.INTERMITTENT)
    brief = next(name for name in examples()[0] if "brief" in name)
    for day, told in enumerate((0, 0, 1)):
        arrive(brief, hours=48 * day)
        deliver(fresh)
        assert len(hook.taken) == told
    assert "Early warning: 3 brief faults" in hook.taken[0]["message"]


def test_a_posted_record_is_told_whatever_its_date(fresh, hook, tmp_path):
    Destinations(fresh.database).add(hook.url)
    cfg = put(tmp_path / "a.cfg", hours=-5000)
    files = {"files": [(io.BytesIO(path.read_bytes()), path.name) for path in (cfg, cfg.with_suffix(".dat"))]}
    assert create_app(fresh, Access()).server.test_client().post("/api/v1/records", data=files).status_code < 300
    deliver(fresh)
    assert len(hook.taken) == 1


def test_an_archive_that_is_copied_in_is_summed_up_and_holds_back_nothing_recent(fresh, hook, arrive, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_OLD", 2)
    Destinations(fresh.database).add(hook.url, 0)
    for number in range(6):
        arrive(hours=-5000 - 100 * number)
    arrive(hours=1, started=datetime.now().isoformat(), station="Today")
    deliver(fresh)
    arrive(hours=2, started="1970-01-01T00:00:00", station="Dead clock")
    deliver(fresh)
    assert [told["title"][:5] for told in hook.taken] == ["Today", "North", "North", "Dead "]
    monkeypatch.setattr(outbox, "_LULL", 0)
    deliver(fresh)
    deliver(fresh)
    assert len(hook.taken) == 5 and hook.taken[4]["message"].count("Northgate") == 4
    arrive(hours=-50_000, station="Wrong clock")  # alone, so it is no archive
    deliver(fresh)
    assert hook.taken[5]["title"].startswith("Wrong clock")


def test_a_notice_is_no_surer_than_its_event_and_follows_its_reviewer(fresh, hook, arrive):
    Destinations(fresh.database).add(hook.url, 0)
    arrive()
    fresh.database.rows("UPDATE events SET doubtful = 1")  # as when its records disagree
    deliver(fresh)
    arrive(hours=100)
    fresh.database.rows("UPDATE events SET corrected = 'Phase B to phase C'")
    deliver(fresh)
    doubtful, corrected = hook.taken
    assert "(needs review)" in doubtful["title"] and "What to do" not in doubtful["message"]
    assert "Phase B to phase C" in corrected["title"] and corrected["message"].startswith("This is a reviewer's")


def test_notices_that_wait_go_as_soon_as_one_is_taken_and_say_that_they_are_late(fresh, hook):
    box, hook.status = Outbox(fresh.database, Destinations(fresh.database).add(hook.url)), 503
    box.add(Notice("First", "", "lines"))
    deliver(fresh)
    fresh.database.rows("UPDATE outbox SET created = created - 3600, due = due + 900")
    hook.status = 200
    box.add(Notice("Second", "", "lines"))
    deliver(fresh)
    assert [(told["title"], "is late" in told["message"]) for told in hook.taken] == [
        ("Second", False),
        ("First", True),
    ]


@pytest.mark.skipif(not shutil.which("openssl"), reason="it makes its certificate with openssl")
@pytest.mark.parametrize("security", ["starttls", "ssl"])
def test_mail_over_tls_goes_only_to_a_server_whose_certificate_is_trusted(tmp_path, monkeypatch, security):
    making = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=mail"
    making += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *making.split()], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "key.pem")
    settings = {"ssl_context": context} if security == "ssl" else {"tls_context": context, "require_starttls": True}
    with Mail(("robot", "secret"), **settings) as mail:
        address = addresses.mail_address(mail.server, security, "a@example.org", "b@example.org", "robot", "secret")
        with pytest.raises(GridwhyError, match="certificate verify failed"):
            addresses.send(address, "A fault", "Cleared.")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
        addresses.send(address, "A fault", "Cleared.")
    assert len(mail.taken) == 1


def test_a_failed_notice_is_shown_and_tried_ever_more_rarely_and_holds_up_no_other(fresh, hook, arrive):
    with Webhook() as other:
        box = Outbox(fresh.database, Destinations(fresh.database).add(hook.url))
        Destinations(fresh.database).add(other.url)
        hook.status = 503
        arrive()
        for wait in (5, 10, 20):
            box.retry()
            deliver(fresh)
            due = fresh.database.value("SELECT due FROM outbox WHERE state = 'waiting'")
            assert wait / 2 < due - time.time() <= wait
        assert (len(hook.tried), len(other.taken), box.standing().waiting) == (3, 1, 1)
        assert "503" in box.standing().reason
        hook.status = 200
        box.retry()
        deliver(Workspace(fresh.path))
        assert (hook.taken, box.standing().reason, box.standing().sent) == (other.taken, "", 1)


def test_a_notice_that_was_on_its_way_at_a_kill_goes_again_and_says_so(fresh, hook, monkeypatch):
    box = Outbox(fresh.database, Destinations(fresh.database).add(hook.url))
    box.add(Notice("A fault", "It was cleared.", "lines"))

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(addresses, "send", killed)
        box.send_next(SITE)
    deliver(fresh)
    assert ["may have had it before" in told["message"] for told in hook.taken] == [True]


def test_users_text_stays_text_in_a_mail(fresh, arrive):
    station = "<b>Süd</b> =?utf-8?q?x?=\x85Bcc: other@example.org"
    with Mail(("robot@example.org", "p@ss/w:rd #1")) as mail:
        login = ("robot@example.org", "p@ss/w:rd #1")
        address = addresses.mail_address(mail.server, "insecure", "robot@example.org", "duty+a@example.org", *login)
        assert Destinations(fresh.database).add(address).name == "E-mail to duty+a@example.org"
        arrive(station=station)
        deliver(fresh)
    ((recipients, message),) = mail.taken
    assert (recipients, message["Bcc"], message.get_content_type()) == (["duty+a@example.org"], None, "text/plain")
    assert message["Subject"].startswith("<b>Süd</b> = ?utf-8?q?x?= Bcc: other@example.org")
    assert SITE in message.get_content()


def test_a_webhook_is_called_at_the_very_address_that_was_given(fresh, hook):
    tail = "/a%20b/T0K3N?api-version=1&sp=%2Frun%2Fnow&sig=aB_c-d%2B"
    Outbox(fresh.database, Destinations(fresh.database).add(hook.url + tail)).send_test()
    assert hook.tried == [f"/hook{tail}"]


def test_secrets_show_in_no_name_failure_or_log(fresh, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG, "gridwhy")
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler(written := io.StringIO())])
    with Mail(("robot", "right")) as mail, Webhook() as hook:
        hook.status, hook.headers = 401, {"No header": "x"}  # of which the HTTP library warns, quoting the address
        refused = addresses.mail_address(mail.server, "insecure", "a@example.org", "b@example.org", "robot", "s3cret")
        for address in (refused, f"{hook.url}/s3cret?token=s3cret".replace("//", "//robot:s3cret@")):
            Outbox(fresh.database, Destinations(fresh.database).add(address)).add(Notice("A fault", "Cleared.", ""))
        deliver(fresh)
    with pytest.raises(GridwhyError) as nonsense:
        Destinations(fresh.database).add("nosuch://robot:s3cret@127.0.0.1")
    destinations = Destinations(fresh.database).all()
    reasons = [Outbox(fresh.database, one).standing().reason for one in destinations]
    assert "535" in reasons[0] and "401" in reasons[1]
    trail = [tuple(row) for row in fresh.database.rows("SELECT * FROM trail")]
    assert written.getvalue().count("failed") == 2
    assert "s3cret" not in repr([destinations, reasons, nonsense.value, trail, written.getvalue()])


@pytest.mark.parametrize("start", ["https://robot:", "mailtos://robot:"])
def test_a_password_with_marks_is_never_taken_for_the_servers_name(start):
    end = "@127.0.0.1/?from=a@example.org&to=b@example.org"
    address, name = addresses.checked(f"{start}top@s3cret{end}")
    assert "top%40s3cret@127.0.0.1" in address and "s3cret" not in name
    for password in ("top@s3cret.org/x", "top@s3cret.org#x", "123/s3cret", "top@s3cret.org?x"):
        with pytest.raises(GridwhyError, match="%2F") as refused:
            addresses.checked(start + password + end)
        assert "s3cret" not in str(refused.value)


@pytest.mark.parametrize("padding", [0, 150])
def test_an_error_that_quotes_the_address_is_passed_on_without_its_secret(hook, monkeypatch, padding):
    """Also where it would be cut off inside the secret."""
    address = addresses.checked(hook.url.replace("//", "//robot:s3cret-and-long@"))[0]

    def failing(*_, **__):
        raise RuntimeError(f"{'x' * padding} can't use the address {address}")

    for owner, name in ((requests, "request"), (addresses.load().Apprise, "notify")):
        monkeypatch.setattr(owner, name, failing)
        with pytest.raises(GridwhyError) as failed:
            addresses.send(address, "A fault", "Cleared.")
        assert "s3c" not in "".join(traceback.format_exception(failed.value, limit=0))


def test_notices_are_set_up_by_command(command, hook):
    assert command("notices", "add", hook.url, "--severity", "slow-breaker").status == 0
    assert "already" in command("notices", "add", hook.url).err
    assert "self-clearing" in command("notices", "change", 1, "--severity", "bad").err
    assert command("notices", "change", 1, "--no-generators").status == command("notices", "test", 1).status == 0
    assert [told["title"] for told in hook.taken] == ["A test from gridwhy"]
    (listed,) = command("notices", "list", "--json").json()
    assert listed["told_of"] == "Line events: slow breaker, or worse. Generators: no."
    hook.status = 500
    assert command("notices", "test", 1).status == 1
    command("notices", "remove", 1)
    assert command("notices", "list", "--json").json() == []
