"""The pages, each with its layout beside its actions. They stand here in the menu's order."""

from gridwhy_dashboard.pages import decision, grid, home, log

PAGES = (
    home.PAGE,
    grid.PAGE,
    # /grid "Generators", /lines "Lines", /rules "Rules", /training "Training", /validation "Validation"
    log.PAGE,
    decision.PAGE,
)
