"""Two people change the model, a criterion and the register, hide, erase, back up and restore, as records come."""

from dataclasses import replace
from itertools import count

from calling import Caller, through
from gridwhy.analysis import CRITERIA
from gridwhy.workspace import criteria
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox.intake import catch_up
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.people import Role
from gridwhy_dashboard.server.access import Access
from gridwhy_dashboard.server.app import create_app
from listening import NEAR, examples, put


def signed_in(workspace, name, role):
    workspace.accounts.add(name, "a long phrase", role)
    client = create_app(workspace, Access()).server.test_client()
    client.post("/sign-in", data={"name": name, "password": "a long phrase"})
    tab = Caller(through(client))

    def act(action, **fields):
        assert not tab.act(action, **fields).errors

    return act


def test_each_change_holds_for_the_next_record_and_a_restore_loses_and_repeats_none(watched, tmp_path):
    workspace, inbox, numbers = watched.workspace, Inbox(watched.workspace), count()
    chief, shift = signed_in(workspace, "chief", Role.ADMINISTRATOR), signed_in(workspace, "shift", Role.REVIEWER)

    def arrive():
        path = put(watched.path / f"{(number := next(numbers))}.cfg", hours=100 * number, simulated=False)
        watched.settle()
        return next(item for item in watched.records() if item.name == path.name)

    first = arrive()
    shift("decisions-review-add_review", decision=first.analysis, choice="accept")
    trained = replace(workspace.models.load(workspace.models.in_use("lines")), simulated=False)
    model = workspace.models.save("lines", "Our own", trained)
    shift("lines-training-approve", model=model.id)
    second = arrive()
    assert (first.decision, workspace.decisions.get(second.decision).model) == (None, model)

    shipped = criteria.opened(workspace, next(iter(CRITERIA)))
    rules = workspace.models.load(shipped)
    weaker = replace(rules.base, beliefs=0.9 * rules.base.beliefs)
    edited = workspace.models.save(
        "rules", shipped.name, replace(rules, base=weaker, expert=weaker), based_on=shipped.id
    )
    chief("rules-models-put_in_use", model=edited.id)
    line = next(one for one in examples()[1] if one.station == examples()[0][NEAR].station)
    shift("inbox-register-save_line", **vars(line))
    third = arrive()
    assert set(inbox.outdated()) == {first.id, second.id}
    catch_up(workspace)
    for item in watched.records():
        stored = workspace.decisions.get(item.analysis)
        assert list(stored.versions.values()) == [edited] and "distance_km" in stored.outcome.numbers and item.decision
    assert (inbox.get(third.id), inbox.get(first.id).reviewed, len(watched.notices())) == (third, True, 3)

    shift("inbox-removing-hide", record=second.id)
    chief("inbox-removing-erase", record=third.id)
    Workspace.back_up(tmp_path / "backup.db", workspace.path)
    fourth = arrive()
    Workspace.restore(tmp_path / "backup.db", tmp_path / "restored")
    watched.workspace = Workspace(tmp_path / "restored")
    for file in watched.path.iterdir():  # as when the share is mounted anew
        file.touch()
    watched.restart()
    assert watched.settle() == {"read": 4}
    assert {item.id: item.reviewed for item in watched.records()} == {first.id: True, fourth.id: False}
    assert len(watched.notices()) == 4
