"""The guided tour."""

from typing import Any

from gridwhy_dashboard.components.view import View, region


@region
def tour(view: View) -> Any:
    return None
