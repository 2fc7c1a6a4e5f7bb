"""Each route declares the least role that it needs. `security.Gate` checks it before the route runs."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from flask import Flask, g

from gridwhy.workspace.people import Person, Role

Route = TypeVar("Route", bound=Callable[..., Any])


def needs(role: Role | None) -> Callable[[Route], Route]:
    """Goes below the route's own decorator. None opens it to all, with no sign-in."""

    def declare(route: Route) -> Route:
        vars(route)["least_role"] = role
        return route

    return declare


def least_role(server: Flask, endpoint: str) -> Role | None:
    """A route that declares none fails here, so it serves no one."""
    return vars(server.view_functions[endpoint])["least_role"]


def caller() -> Person:
    """Who sent this request, in a route that needs a role."""
    return g.caller


def declare_dash_routes(server: Flask) -> None:
    """The routes that a new Dash app has: pages, scripts and callbacks."""
    for endpoint, route in server.view_functions.items():
        server.view_functions[endpoint] = needs(Role.VIEWER)(partial(route))
