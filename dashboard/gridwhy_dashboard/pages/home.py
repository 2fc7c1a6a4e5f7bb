"""The overview."""

from typing import Any

from gridwhy_dashboard.components.jobs import demo_panel
from gridwhy_dashboard.components.layout import heading
from gridwhy_dashboard.components.view import Page, View


def layout(view: View) -> Any:
    return [heading("Why did the system decide that?"), *demo_panel(view, "locator", "lines")]


PAGE = Page("/", "Overview", layout)
