"""What a browser can show before Dash's scripts have loaded: the styles, and a still copy of the overview."""

import base64
import hashlib
from importlib.resources import files
from typing import Any

from markupsafe import Markup, escape

IN_THE_PAGE = r"^\d-.*\.css$"  # the names of gridwhy's own style sheets, which Dash need not link to
_KEPT = {"className": "class", "href": "href", "src": "src", "value": "value", "max": "max", "disabled": "disabled"}
_CHART = Markup(
    '<figure class="chart"><figcaption><strong>{title}</strong><p class="note">{how}</p><div class="savers">'
    "<button>SVG</button><button>CSV</button></div></figcaption>"
    '<div class="canvas" style="height: calc({height}em / 12)">'
    '<div class="plot sketch" data-figure="{figure}"></div></div></figure>'
)
_UPLOAD = Markup('<span><button class="{className}">{text}</button></span>')


def _joined(folder: str, suffix: str) -> str:
    found = [file for file in (files("gridwhy_assets") / folder).iterdir() if file.name[0].isdigit()]
    return "".join(file.read_text("utf-8") for file in sorted(found, key=str) if file.name.endswith(suffix))


STYLES, SCRIPT = _joined(".", ".css"), _joined("early", ".js")
SCRIPT_HASH = f"'sha256-{base64.b64encode(hashlib.sha256(SCRIPT.encode()).digest()).decode()}'"


def still_copy(children: Any) -> str:
    """Dash fills in its placeholders wherever they stand, so users' text must spell none."""
    return f'<div id="first-paint" inert>{_html(children)}</div>'.replace("{%", "{&#37;")


def _html(node: Any) -> Markup:
    """Plain elements, sketches and upload buttons. Any other component is left out."""
    if isinstance(node, list | tuple):
        return Markup().join(map(_html, node))
    node = node.to_plotly_json() if hasattr(node, "to_plotly_json") else node
    if not isinstance(node, dict):
        return escape("" if node is None else node)
    tag, props = node["type"].lower(), node["props"]
    if node["namespace"] != "dash_html_components":
        return (_CHART if props.get("sketch") else _UPLOAD if tag == "upload" else Markup()).format(**props)
    kept = {_KEPT[name]: value for name, value in props.items() if name in _KEPT and value}
    kept |= {name: value for name, value in props.items() if name.startswith("aria-")}
    kept["style"] = "; ".join(f"{name}: {value}" for name, value in props.get("style", {}).items())
    marks = Markup().join(Markup(' {}="{}"').format(*each) for each in kept.items())
    return Markup("<{0}{1}>{2}</{0}>").format(tag, marks, _html(props.get("children")))
