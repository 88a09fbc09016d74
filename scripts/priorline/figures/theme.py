"""The one look of all figures, and users' text made fit for them."""

import textwrap
from collections.abc import Sequence

from plotnine import element_blank, element_line, element_rect, element_text, theme, theme_minimal

from priorline.figures.fonts import FONT
from priorline.figures.wording import JOINTS

# From Okabe and Ito (2008), whose colours stay apart under the common kinds of colour blindness.
PRIOR = "#E69F00"
LIKELIHOOD = "#009E73"
POSTERIOR = "#0072B2"
CLASSICAL = "#D55E00"
DATA = "#3A3A3A"
GUIDE = "#8C8C8C"  # Reference lines.
PALETTE = (POSTERIOR, PRIOR, LIKELIHOOD, "#CC79A7", "#56B4E9", CLASSICAL, DATA, "#F0E442")  # Chains and categories.

WIDTH = 7.0  # Inches: two columns of a journal.
DPI = 150
FONT_SIZE = 9


def theme_priorline(width: float = WIDTH, height: float = 4.0) -> theme:
    """The theme, with the figure's size in inches. Under it, `$` and `_` are never read as mathematics."""
    look = theme_minimal(base_size=FONT_SIZE, base_family=FONT) + theme(
        figure_size=(width, height),
        dpi=DPI,
        plot_background=element_rect(fill="white", color="white"),
        panel_grid_major=element_line(color="#EBEBEB", size=0.5),
        panel_grid_minor=element_blank(),
        axis_ticks=element_blank(),
        axis_text=element_text(size=FONT_SIZE - 1.5, color="#4D4D4D"),
        strip_text=element_text(size=FONT_SIZE - 0.5),
        plot_title=element_text(size=FONT_SIZE + 1, ha="left"),
        plot_caption=element_text(size=FONT_SIZE - 1.5, color="#4D4D4D", ha="left", ma="left"),
        plot_caption_position="plot",
        plot_margin=0.1 / width,
        legend_position="top",
        legend_text=element_text(size=FONT_SIZE - 1),
    )
    look._rcParams["text.parse_math"] = False
    del look.themeables["text"].theme_element.properties["rotation"]  # It would undo a single panel's upright labels.
    return look


class NameWrapper(textwrap.TextWrapper):
    """A name that is longer than a line breaks at its joints, as cor_Subject__Intercept__Days does after a `_`."""

    def _split(self, text: str) -> list[str]:
        words = super()._split(text)
        return [part for word in words for part in (JOINTS.split(word) if len(word) > self.width else [word])]


def literal(text: object, width: int = 40, lines: int = 3) -> str:
    """Users' text as a label under `theme_priorline`: printable, wrapped, and cut in the middle if it is too long.

    The middle goes because long names tend to differ at their ends.
    """
    plain = "".join(character if character.isprintable() else " " for character in str(text))
    wrapped = NameWrapper(width).wrap(plain)
    if len(wrapped) > lines:
        half = (width * lines - 1) // 2
        cut = plain if len(plain) <= width * lines else f"{plain[:half]}…{plain[len(plain) - half :]}"
        wrapped = [cut[start : start + width] for start in range(0, len(cut), width)]
    return "\n".join(wrapped)


def literals(texts: Sequence[str], width: int, lines: int) -> list[str]:
    """Labels that stay distinct: where names are too long, what they have in common goes first."""
    room = width * lines - 3 * (lines - 1)
    alike: dict[str, list[str]] = {}
    for text in dict.fromkeys(texts):
        alike.setdefault(text[:8], []).append(text)
    short = {}
    for group in alike.values():
        if len(group) > 1 and max(map(len, group)) > room:
            head = shared_start(group)
            tail = shared_start([text[head:][::-1] for text in group])
            spare = max(0, room - 2 - (max(map(len, group)) - head - tail))
            for text in group:
                start = text[:head] if head <= spare + 1 else text[:spare] + "…"
                short[text] = start + text[head : len(text) - tail] + "…" * (tail > 0)
    return [literal(short.get(text, text), width, lines) for text in texts]


def shared_start(texts: list[str]) -> int:
    """Its length, short of any digits, so that "plot 10" and "plot 11" do not become "0" and "1"."""
    first, last = min(texts), max(texts)
    length = next((at for at, letter in enumerate(first) if letter != last[at]), len(first))
    return len(first[:length].rstrip("0123456789"))
