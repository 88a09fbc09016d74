"""Templates, in which every value is text unless it is marked as HTML."""

import base64
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from priorline.errors import listing
from priorline.figures.wording import JOINTS
from priorline.plan.report import TEMPLATES
from priorline.report import numbers


@dataclass(frozen=True)
class Picture:
    path: Path
    title: str
    caption: str
    target: str = ""  # Its path in the project, without a suffix, if `path` is not that.

    @property
    def command(self) -> str:
        """That which draws it for a paper."""
        return f"priorline run {shlex.quote(self.target or str(self.path.with_suffix('')))}.{{pdf,svg}}"

    @property
    def inline(self) -> str:
        """The file itself, as an address."""
        return as_address(self.path)


def as_address(image: Path) -> str:
    return f"data:image/{image.suffix[1:]};base64,{base64.b64encode(image.read_bytes()).decode()}"


def with_links(page: str, images: dict[str, Path]) -> str:
    """A page that shows these images from beside it, under these names, and does not hold them itself."""
    for name, image in images.items():
        page = page.replace(as_address(image), quote(name))
    return page.replace("img-src data:", "img-src data: 'self' file:", 1)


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
        function.__name__: function for function in (*filters, listing, with_code, counted, opening, breakable)
    }
    environment.globals["estimate"] = numbers.estimate
    return environment.get_template(template).render(context)


def with_code(text: str) -> Markup:
    """Advice, with its edits between backticks set as code. An edit may itself quote a column, as in b_`my x`."""
    return Markup(re.sub(r"`((?:(?:(?<=[_(:])|(?<=[|+] ))`[^`]+`|[^`])++)`", r"<code>\1</code>", str(escape(text))))


def breakable(html: str) -> Markup:
    """With places to break a line at the joints of names, so that none breaks in mid-word unless it has no joint."""
    pieces = re.split(r"(<[^>]*>|&#?\w+;)", str(escape(html)))
    pieces[::2] = [re.sub(r"[^\s<>]{24}(?=[^\s<>])", r"\g<0><wbr>", JOINTS.sub("<wbr>", text)) for text in pieces[::2]]
    return Markup("".join(pieces))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * (count != 1)}"


def opening(text: str) -> str:
    """With a capital, unless it starts with a parameter's name."""
    return text if "_" in text.partition(" ")[0] else text[:1].upper() + text[1:]
