"""Dash Pages. Each module here that calls `dash.register_page` is a page, and the menu lists them by their `order`."""

import dash
from dash.exceptions import AppNotFoundError

try:
    dash.get_app()
except AppNotFoundError:  # a background callback's process imports its page, which can register only with an app
    dash.Dash(use_pages=True, pages_folder="")
