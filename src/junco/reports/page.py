"""Render a template into one self-contained page, in which every value is text unless it is `Markup`."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from junco.errors import JuncoError
from junco.output import check_destination, printable, whole_file
from junco.reports.highlighting import highlight
from junco.reports.tables import table


def _inert(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("junco.reports")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, finalize=_inert, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(table=table, highlight=highlight)
    return environment


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill `template` from the `templates` folder of `package`.

    It extends "page.html" with the blocks `title`, `subtitle`, `body` and `style`, and may call `table` and
    `highlight`. The shell's classes are in page.css.
    """
    return _environment(package).get_template(template).render(values)


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise JuncoError(f"cannot write {path}: the name of a report must end in .html")
    check_destination(path)


def write_page(path: Path, package: str, template: str, /, **values: Any) -> None:
    with whole_file(path) as scratch:
        scratch.write_text(render(package, template, **values), encoding="utf-8")
