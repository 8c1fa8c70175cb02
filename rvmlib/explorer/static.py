"""An explorer as HTML that holds every frame, for a page with no kernel and no network.

The book's ``explorer.js`` swaps the frames. Print gets the starting frame and its numbers.
"""

import gc
import json
import zlib
from base64 import b64encode
from html import escape
from io import BytesIO
from itertools import product

from IPython.display import display

from .frame import SCRIPT, render_element
from .spec import Control, Explorer


def display_explorer(explorer: Explorer) -> None:
    """Display the frames for HTML, with the still as the alternative for other formats."""
    gc.freeze()  # figures are cyclic garbage, and each collection would scan every imported module
    frame, png = explorer.draw_frame(explorer.initial_setting), BytesIO()
    frame.figure.savefig(png, format="png", dpi=200)
    still = b64encode(png.getvalue()).decode()
    display({"text/html": render_html(explorer), "image/png": still}, raw=True)
    setting = ", ".join(f"{c.label}: {c.texts[c.initial_index]}" for c in explorer.controls)
    caption = f"The explorer at {setting}.\n{frame.format_caption()}"
    display({"text/html": "", "text/plain": caption}, raw=True)


def render_html(explorer: Explorer) -> str:
    settings = product(*(range(len(control.values)) for control in explorer.controls))
    frames = {",".join(map(str, key)): explorer.draw_frame(key).serialise() for key in settings}
    payload = b64encode(zlib.compress(json.dumps(frames, separators=(",", ":")).encode())).decode()
    first = frames[",".join(map(str, explorer.initial_setting))]  # shown during decompression
    name = escape(getattr(explorer.draw, "__name__", "draw"))  # the decks include it by this name
    return (
        f'<div class="explorer" role="group" aria-label="Explorer" aria-busy="true" '
        f'data-name="{name}">{SCRIPT}'
        f'<div class="controls">{"".join(map(_render_input, explorer.controls))}</div>'
        f"{render_element(first, explorer.description, 'This explorer needs JavaScript.')}"
        f'<script type="application/zlib">{payload}</script></div>'
    )


def _render_input(control: Control) -> str:
    label, initial = escape(control.label), control.initial_index
    attributes = f'aria-label="{label}" autocomplete="off"'
    if control.is_slider:
        field = (
            f'<input type="range" max="{len(control.texts) - 1}" value="{initial}" {attributes} '
            f'data-texts="{escape(json.dumps(control.texts))}">'
            f'<b aria-hidden="true">{escape(control.texts[initial])}</b>'
        )
    else:
        options = "".join(
            f'<option value="{k}"{" selected" if k == initial else ""}>{escape(text)}</option>'
            for k, text in enumerate(control.texts)
        )
        field = f"<select {attributes}>{options}</select>"
    return f"<label><span>{label}</span>{field}</label>"
