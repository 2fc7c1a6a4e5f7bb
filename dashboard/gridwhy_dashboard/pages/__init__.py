"""The pages, each with its layout beside its actions. They stand here in the menu's order."""

from gridwhy_dashboard.pages import decision, grid, home, lines, log, rules, training, validation

PAGES = (
    home.PAGE,
    grid.PAGE,
    lines.PAGE,
    rules.PAGE,
    training.PAGE,
    validation.PAGE,
    log.PAGE,
    decision.PAGE,
)
