"""Imports, reviews, labels, retrains, mappings and restarts, in any order: what people said stands."""

from contextlib import suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from gridwhy.errors import GridwhyError
from gridwhy.files.comtrade_writer import write_comtrade
from gridwhy.lines.model.settings import Settings
from gridwhy.lines.simulate import simulate
from gridwhy.lines.training import train
from gridwhy.workspace.folder import Workspace
from gridwhy.workspace.inbox import erasing
from gridwhy.workspace.inbox.intake import Intake
from gridwhy.workspace.inbox.records import Inbox
from gridwhy.workspace.store.log import Search

RECORDS = st.integers(0, 2)
CLASSES = st.sampled_from(["arcing", "Arcing", "tree contact", "no fault"])


def test_no_persons_input_is_lost_or_contradicted(tmp_path, copy_demo):
    for number, recording in enumerate(simulate(3, seed=5)[0]):
        write_comtrade(recording, tmp_path / "in" / f"{number}.cfg")
    retrained = train(*simulate(24, seed=9), None, Settings(layers=(4,), folds=2))
    folders = (tmp_path / f"workspace {number}" for number in range(10_000))

    class Work(RuleBasedStateMachine):
        """What should stand is kept beside the workspace, in plain dicts."""

        @initialize()
        def start(self):
            self.workspace = Workspace(copy_demo(next(folders)))
            self.reviews, self.by_person, self.by_file, self.hidden, self.erased = {}, {}, {}, set(), set()
            self.ids, self.imports = [], 0
            self.imported({})

        def item(self, number):
            return None if number in self.erased else Inbox(self.workspace).get(self.ids[number])

        @rule(labels=st.dictionaries(RECORDS, CLASSES))
        def imported(self, labels):
            rows = [f"{number}.cfg,{label}" for number, label in (labels or {0: "arcing"}).items()]
            (tmp_path / "in" / "labels.csv").write_text("\n".join(["file,label", *rows]))
            ids = [result.record_id for result in Intake(self.workspace).files([tmp_path / "in"])]
            assert self.ids in ([], ids)
            self.ids, self.imports, self.erased = ids, self.imports + 1, set()
            self.by_file |= labels or {0: "arcing"}

        @rule(number=RECORDS, kind=st.sampled_from(["analysis", "decision"]), verdict=st.none() | CLASSES)
        def review(self, number, kind, verdict):
            if (item := self.item(number)) and getattr(item, kind):
                stored, said = (
                    self.workspace.decisions.get(getattr(item, kind)),
                    self.reviews.setdefault((number, kind), []),
                )
                label = self.workspace.labels.get(item.id)
                reason = f"Reason {len(said)}"
                self.workspace.reviews.add(stored, "Ana", reason, verdict, relabel=label.number if label else 0)
                said.append((verdict or stored.outcome.verdict, reason))
                if kind == "decision":
                    self.by_person[number] = said[-1][0]

        @rule(number=RECORDS, label=CLASSES | st.just(""))
        def label(self, number, label):
            if (item := self.item(number)) and label.lower() != item.label.lower():
                reviewed = self.reviews.get((number, "decision"))
                with suppress(GridwhyError):
                    Inbox(self.workspace).label(item.id, label, "")
                if not (reviewed and label and label.lower() != reviewed[-1][0].lower()):
                    self.by_person[number] = label

        @rule(role=st.sampled_from(["demo lines", "lines-paper", None]))
        def retrain(self, role):
            models = self.workspace.models
            models.approve("lines", models.in_use(role) if role else models.adopt("lines", "Retrained", retrained))

        @rule()
        def diagnose_again(self):
            if len(self.erased) < len(self.ids):
                Intake(self.workspace).again(Inbox(self.workspace).of_device())

        @rule(number=RECORDS, dropped=st.sampled_from(["", "U0", "I0"]))
        def map_channels(self, number, dropped):
            if item := self.item(number):
                roles = {role: row for role, row in simulate(1, 5)[0][0].roles.items() if role != dropped}
                Inbox(self.workspace).devices.confirm(item.device, roles)
                self.diagnose_again()

        @rule(number=RECORDS, hidden=st.booleans())
        def hide(self, number, hidden):
            if item := self.item(number):
                Inbox(self.workspace).hide(item.id, hidden)
                (self.hidden.add if hidden else self.hidden.discard)(number)

        @rule(number=RECORDS)
        def erase(self, number):
            if item := self.item(number):
                erasing.erase(self.workspace, item.id, "Ana")
                self.erased.add(number)
                self.hidden.discard(number)

        @rule(restored=st.booleans())
        def restart(self, restored):
            folder = self.workspace.path
            self.workspace.close()
            if restored:
                Workspace.back_up(tmp_path / "backup.db", folder)
                Workspace.restore(tmp_path / "backup.db", folder := next(folders))
            self.workspace = Workspace(folder)

        @invariant()
        def all_that_was_said_stands(self):
            workspace, to_learn, waiting = self.workspace, [], 0
            for number, record_id in enumerate(self.ids):
                said = [one for kind in ("analysis", "decision") for one in self.reviews.get((number, kind), [])]
                assert sorted((r.verdict, r.reason) for r in workspace.reviews.on(record_id)) == sorted(said)
                assert len(workspace.decisions.occurrences(record_id)) >= self.imports
                if (item := self.item(number)) is None:
                    continue
                label = self.by_person.get(number, self.by_file.get(number, ""))
                assert (item.label.lower(), item.hidden) == (label.lower(), number in self.hidden)
                assert (item.reviewed, item.judged) == (bool(said), True)
                to_learn += [label.lower()] * bool(label and not item.hidden)
                for kind in ("analysis", "decision"):
                    if getattr(item, kind):
                        stored = workspace.decisions.get(getattr(item, kind))
                        own = [(review.verdict, review.reason) for review in workspace.reviews.of(stored)]
                        assert (own, stored.successor) == (self.reviews.get((number, kind), []), None)
                        waiting += bool(stored.outcome.reasons and not own and not item.hidden)
            assert workspace.log.waiting() == workspace.log.count(Search(review="waiting")) == waiting
            if len(self.erased) < len(self.ids):
                counts = Inbox(workspace).trainable()
                assert {name.lower(): count for name, count in counts.items()} == {
                    n: to_learn.count(n) for n in to_learn
                }
                assert sum(counts.values()) == len(to_learn)

    run_state_machine_as_test(
        Work,
        settings=settings(
            max_examples=20, stateful_step_count=25, suppress_health_check=list(HealthCheck), phases=[Phase.generate]
        ),
    )
