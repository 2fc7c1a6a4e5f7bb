"""The options that every `lines` command takes, for records that don't describe themselves."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from gridwhy.records.finding import Layout

_PANEL = "For records that don't say so themselves"

Channels = Annotated[
    str | None,
    typer.Option(
        help="A name for each column, such as Ia,Ib,Ic,In,Va,Vb,Vc; - leaves one out.", rich_help_panel=_PANEL
    ),
]
Rate = Annotated[float | None, typer.Option(help="Samples a second.", rich_help_panel=_PANEL)]
Frequency = Annotated[float | None, typer.Option(help="The system frequency, in Hz.", rich_help_panel=_PANEL)]


def layout(channels: str | None, rate: float | None, frequency: float | None) -> "Layout":
    from gridwhy.records.finding import Layout

    return Layout.parse(channels, rate, frequency)
