"""What stands at an address that is no page."""

import dash

from gridwhy_dashboard.ui.controls import link
from gridwhy_dashboard.ui.layout import empty

layout = empty("There is no such page", link("Go to the overview", "/", look="primary"))

dash.register_page(__name__, name="No such page", in_menu=False)
