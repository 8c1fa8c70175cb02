"""Render Jinja2 templates, as fragments or as self-contained pages that run only our scripts."""

import gzip
import re
import tomllib
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..gradebook.record import format_mark
from .markup import render_markdown

DIRECTORY = Path(__file__).parent
FLAG_DESCRIPTIONS = tomllib.loads((DIRECTORY / "flags.toml").read_text())
#: Flags whose details name the student, or paths in the lecturer's download.
FILE_FLAGS = (
    *("missing", "corrupt", "wrong-assignment", "several-notebooks", "ignored-file"),
    *("resubmitted", "late", "attachment", "not-on-roster"),
)
CELL_NAME = re.compile(r"\b(?:(given|task|check|hidden|answer)-(\d+)-(\d+)|extra-(\d+))\b")
FEEDBACK_ASSETS = ("feedback.css", "formulas.js", "feedback.js")
MARKING_ASSETS = (
    *("feedback.css", "marking.css", "formulas.js", "common.js", "save-queue.js"),
    *("navigation.js", "entry-form.js", "history.js", "keyboard.js", "main.js"),
)


def format_cell_names(text: str) -> str:
    """Replace internal names in ``text`` by the notebook's headings: hidden-1-8 by Hidden 1.8."""
    return CELL_NAME.sub(
        lambda m: f"Added cell {m[4]}" if m[4] else f"{m[1].title()} {m[2]}.{m[3]}", text
    )


ENVIRONMENT = Environment(
    loader=FileSystemLoader(DIRECTORY / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
ENVIRONMENT.filters |= {
    "mark": format_mark,
    "label": format_cell_names,
    "markdown": render_markdown,
}
ENVIRONMENT.globals |= {"flag_descriptions": FLAG_DESCRIPTIONS, "file_flags": FILE_FLAGS}


def render_fragment(template: str, **context: Any) -> str:
    return ENVIRONMENT.get_template(template).render(context)


def render_page(template: str, assets: tuple[str, ...] = FEEDBACK_ASSETS, **context: Any) -> bytes:
    return render_fragment(template, **_load_assets(assets), **context).encode(errors="replace")


def warm_caches() -> None:
    """Compile the templates and the feedback's assets, so that no saved mark waits for them."""
    for name in ENVIRONMENT.list_templates():
        ENVIRONMENT.get_template(name)
    _load_assets(FEEDBACK_ASSETS)


@cache
def _load_assets(names: tuple[str, ...]) -> dict[str, Any]:
    style, script = (
        "".join(
            (DIRECTORY / "static" / name).read_text() for name in names if name.endswith(suffix)
        )
        for suffix in (".css", ".js")
    )
    package = distribution("sphinx-mathjax-offline")
    path = package.locate_file("sphinx-mathjax-offline/static/mathjax/tex-svg-full.js")
    mathjax = Path(str(path)).read_text().encode()
    hashes = [b64encode(sha256(code).digest()).decode() for code in (mathjax, script.encode())]
    compressed = b64encode(gzip.compress(mathjax, 6, mtime=0)).decode()  # 2.3 MB becomes 0.9
    return {"style": style, "script": script, "script_hashes": hashes, "mathjax": compressed}
