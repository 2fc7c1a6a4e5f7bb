"""/service: the folders that are watched, and who is told of what."""

from typing import Any

import dash

from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.service.folders import folders_section
from gridwhy_dashboard.features.service.notices import notices_section
from gridwhy_dashboard.ui.controls import segments
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region

_TABS = {"folders": "Watched folders", "notices": "Notices"}


@region
def layout(view: View) -> Any:
    view.person.require(Role.ADMINISTRATOR)
    tab = view.choice("tab", _TABS)
    return [
        heading(
            "Folders and notices", "Records are analysed as they arrive, and people are told of those that matter."
        ),
        segments("tab", _TABS, tab, label="What to set up", tabs=True),
        *(folders_section if tab == "folders" else notices_section)(view),
    ]


dash.register_page(
    __name__, path="/service", name="Folders and notices", order=92, menu="admin", role=Role.ADMINISTRATOR
)
