"""The web server: the Dash app, its routes and its guards."""
