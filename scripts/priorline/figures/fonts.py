"""The system's fonts, for the letters that DejaVu Sans lacks."""

from functools import cache

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from priorline.runtime.step import terminal

FONT = "DejaVu Sans"
Offer = tuple[int, int, str, str, set[str]]  # How many letters a font has, its plainness, file, family, and letters.
NO_OFFER: Offer = (0, 0, "", "", set())
told: set[str] = set()  # Letters that no font has, once the terminal has said so.


def add_fallbacks(figure: Figure) -> None:
    """Call it before the layout, which measures the text, and inside an `rc_context`."""
    texts = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    own = font_manager.get_font(font_manager.findfont(FONT))
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    if not (lacking := frozenset(letter for letter in letters if not own.get_char_index(ord(letter)))):
        return
    families, undrawn = cover(lacking)
    for text in texts:
        text.set_fontfamily([FONT, *families])
    mpl.rcParams["pdf.fonttype"] = 3  # Many such fonts have PostScript outlines, which cannot be embedded as TrueType.
    if undrawn and not told:
        told.update(undrawn)
        terminal.warning(
            'no font on this machine has the letters "%s", so the figures show boxes for them. Install one that does, '
            "such as Noto Sans, and draw them again with `priorline run --forceall`.",
            "".join(sorted(undrawn)[:10]),
        )


@cache
def cover(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """A few families that have these letters between them, and the letters that none has."""
    families: list[str] = []
    while letters:
        offers = (offer(path, letters) for path in sorted(font_manager.findSystemFonts()))
        count, _, path, family, has = max(offers, key=lambda own: own[:2], default=NO_OFFER)
        if not count:
            break
        font_manager.fontManager.addfont(path)  # Its own list misses a font that was installed after its first run.
        families.append(family)
        letters -= has
    return families, letters


def offer(path: str, letters: frozenset[str]) -> Offer:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):
        return NO_OFFER
    if not font.scalable or "LastResort" in font.family_name.replace(" ", ""):  # That has a box for every letter.
        return NO_OFFER
    has = {letter for letter in letters if font.get_char_index(ord(letter))}
    return len(has), 2 * (font.style_name == "Regular") + ("Sans" in font.family_name), path, font.family_name, has
