"""Renders Jinja templates."""

from pathlib import Path
from typing import Any

import jinja2


def render_template(template: Path, /, **values: Any) -> str:
    """Renders `template` with `values`, which are escaped if its name ends in html.jinja."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(template.parent),
        undefined=jinja2.StrictUndefined,
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template.name).render(values)
