"""Templates, in which every value is text unless it is marked as HTML."""

import base64
import re
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from priorline.errors import listing
from priorline.plan.report import TEMPLATES
from priorline.report import numbers


@dataclass(frozen=True)
class Picture:
    path: Path
    title: str
    caption: str

    @property
    def inline(self) -> str:
        """The file itself, as an address."""
        return f"data:image/{self.path.suffix[1:]};base64,{base64.b64encode(self.path.read_bytes()).decode()}"


def render(template: str, **context: object) -> str:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    filters = (numbers.number, numbers.plain, numbers.shortened, numbers.fixed, numbers.probability, numbers.percent)
    environment.filters |= {
        function.__name__: function for function in (*filters, listing, with_code, counted, opening)
    }
    environment.globals["estimate"] = numbers.estimate
    return environment.get_template(template).render(context)


def with_code(text: str) -> Markup:
    """Advice, with its edits between backticks set as code. An edit may itself quote a column, as in b_`my x`."""
    return Markup(re.sub(r"`((?:(?:(?<=[_(:])|(?<=[|+] ))`[^`]+`|[^`])++)`", r"<code>\1</code>", str(escape(text))))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"


def opening(text: str) -> str:
    """With a capital, unless it starts with a parameter's name."""
    return text if "_" in text.partition(" ")[0] else text[:1].upper() + text[1:]
