"""Training a rule base: the settings, and the job while it runs."""

from typing import Any

from gridwhy import limits
from gridwhy.rules.history import TABLE_SETTINGS, Settings
from gridwhy.rules.sets.rule_set import RuleSet
from gridwhy.workspace import rule_training
from gridwhy.workspace.jobs.state import Job
from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.rules.figures.search import live_chart
from gridwhy_dashboard.features.rules.models import chooser, chosen_version, marks, stored
from gridwhy_dashboard.features.rules.training.run import results
from gridwhy_dashboard.features.rules.training.table import receive, table_setup
from gridwhy_dashboard.features.rules.training.words import gain
from gridwhy_dashboard.ui.chart import chart
from gridwhy_dashboard.ui.controls import TABLE_FILES, checkbox, form, number_field, submit, upload
from gridwhy_dashboard.ui.jobs import demo_panel, job_panel, shows
from gridwhy_dashboard.ui.layout import card, details, empty, note, row, term
from gridwhy_dashboard.ui.query import Query
from gridwhy_dashboard.ui.view import Go, View, action, go, region

QUICK_CASES = 10_000  # with more, seven further trainings are a long wait


@region
def tab(view: View) -> Any:
    if view.text("table"):
        return table_setup(view)
    version, own = chosen_version(view), upload("Train on your own table", receive, accept=TABLE_FILES, into="table")
    if version is None:
        return [*demo_panel(view, "paper"), row(own)]
    return [
        card(
            row(chooser(view, version), *marks(view, version), own),
            settings(view, version.id),
        ),
        run(view, version.id),
    ]


@region
def settings(view: View, version_id: int) -> Any:
    _, model = stored(view, version_id)
    if model.training is None:
        return note("This rule base has no cases yet. Upload a table, and choose it there as the starting rules.")
    job = view.workspace.jobs.state(view.text("run"))
    asked = job.settings if job.does(rule_training.run) else {}
    last = Settings(**asked["settings"]) if asked else model.history.settings if model.history else TABLE_SETTINGS
    moving = asked.get("reference_freedom", model.constraints.reference_freedom if model.history else None)
    held_out = f", and is tested on {len(model.held_out):,} held out" if model.held_out else ""
    if isinstance(model.base, RuleSet):
        freedom = number_field("freedom", "Freedom, 0 to 1", asked.get("freedom", model.constraints.freedom), width=110)
        about = f"It fits {model.base.size} together on {len(model.training):,} cases{held_out}. Locked rules stay."
        return form(start, row(freedom, submit("Train")), note(about), model=version_id)
    return form(
        start,
        row(
            number_field("freedom", "Freedom, 0 to 1", asked.get("freedom", model.constraints.freedom), width=110),
            number_field("reference_freedom", "Reference values' freedom", moving, width=160, placeholder="the same"),
            number_field("generations", "Generations", last.generations, width=95),
            number_field("smoothing", "Smoothing", last.smoothing, width=85),
            number_field("seed", "Seed", last.seed, width=70),
            checkbox("curve", "Also try other freedoms", asked.get("curve", len(model.training) <= QUICK_CASES)),
            submit("Train"),
        ),
        details(
            f"It trains {len(model.base):,} rules on {len(model.training):,} cases{held_out}. About the settings",
            note(term("freedom", "Freedom"), " bounds each belief around the expert's."),
            note("Each ", term("reference value"), " may move too: at 1, almost half way to its neighbours."),
            note("Smoothing discourages steps between neighbouring rules; 0 is the paper's method."),
            note(
                "Every run is made three ways: with an adaptive ",
                term("search domain"),
                ", a fixed one, and no bounds.",
            ),
        ),
        model=version_id,
    )


@region
def run(view: View, version_id: int) -> Any:
    key = view.text("run")
    if key:
        job = view.job(key)
        if job.status == "done":
            return results(view, version_id, key)
        return [job_panel(view, key, "Training the rules"), progress(view, key)]
    _, model = stored(view, version_id)
    return results(view, version_id, "") if model.trained else empty("Not trained yet", note(gain(model)))


@region
def progress(view: View, key: str) -> Any:
    job = view.job(key, follow=True)
    if not job.does(rule_training.run) or not (job.active and job.live):
        return None
    return card(chart(live_chart(job.live["errors"], job.live["every"], job.settings["settings"]["generations"])))


@shows(rule_training.run, in_background=True)
def _address(job: Job) -> Go:
    return go("/training", model=job.settings["model"], run=job.key)


@action(Role.REVIEWER)
def start(view: View, fields: Query) -> Go:
    version, _ = stored(view, fields.integer("model", 0))
    generations = fields.integer("generations", TABLE_SETTINGS.generations, 1, limits.GENERATIONS.most)
    chosen = Settings("adaptive", generations, fields.integer("seed", 0), fields.number("smoothing", 0.0))
    moving = fields.number("reference_freedom", 0, 0, 1) if fields.text("reference_freedom") else None
    key = rule_training.submit(
        view.workspace, version, chosen, fields.number("freedom", 0.3, 0, 1), moving, curve=fields.flag("curve")
    )
    return go("/training", model=version.id, run=key)
