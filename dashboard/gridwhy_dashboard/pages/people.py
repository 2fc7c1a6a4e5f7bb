"""/people: the accounts and the tokens."""

from typing import Any

import dash

from gridwhy.workspace.people import Role
from gridwhy_dashboard.features.accounts.people import people_cards
from gridwhy_dashboard.features.accounts.tokens import tokens_card
from gridwhy_dashboard.ui.layout import heading
from gridwhy_dashboard.ui.view import View, region


@region
def layout(view: View) -> Any:
    return [heading("People", "Who may use this server, and what each may do."), people_cards(view), tokens_card(view)]


dash.register_page(__name__, path="/people", name="People", order=92, menu="admin", role=Role.ADMINISTRATOR)
