"""The pages, in the menu's order. One with several parts is a package, whose `__init__` holds its layout."""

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
