import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from plotnine import aes, geom_point, ggplot

from priorline.figures import fonts
from priorline.figures.saving import drawn
from priorline.figures.theme import theme_priorline


def bar(height):
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    for corner in [(0, height), (800, height), (800, 0)]:
        pen.lineTo(corner)
    pen.closePath()
    return pen.glyph()


@pytest.fixture(autouse=True)
def one_font(tmp_path, monkeypatch):
    """The system's only font draws 男 and 女 as bars of different heights."""
    font, glyphs = FontBuilder(1000), {".notdef": bar(1), "low": bar(200), "high": bar(700)}
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap({ord("男"): "low", ord("女"): "high"})
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Bars", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(path := str(tmp_path / "bars.ttf"))
    monkeypatch.setattr(fonts.font_manager, "findSystemFonts", lambda: [path])
    monkeypatch.setattr(fonts.font_manager.fontManager, "ttflist", list(fonts.font_manager.fontManager.ttflist))
    monkeypatch.setattr(fonts, "told", set())
    monkeypatch.setattr(fonts, "cover", fonts.cover.__wrapped__)


def picture(label):
    plot = ggplot(pd.DataFrame({"x": [label], "y": [1]}), aes("x", "y")) + geom_point() + theme_priorline(2, 1)
    with drawn(plot) as figure:
        figure.canvas.draw()
        return np.array(figure.canvas.buffer_rgba())


def test_letters_that_the_font_lacks_come_from_the_system():
    assert not np.array_equal(picture("男"), picture("女"))
    assert not fonts.told


@pytest.mark.filterwarnings("ignore:Glyph", "ignore:Matplotlib currently")
def test_the_terminal_names_letters_that_no_font_has(monkeypatch):
    said = []
    monkeypatch.setattr(fonts.terminal, "warning", lambda text, letters: said.append(text % letters))
    picture("男क")
    assert len(said) == 1 and '"क"' in said[0]
