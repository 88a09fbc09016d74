"""Figures as files, with the same bytes every time."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Protocol, runtime_checkable

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from plotnine import ggplot, theme
from plotnine._mpl.gridspec import p9GridSpec

from priorline.figures.fonts import add_fallbacks
from priorline.figures.geoms import EVERY, FRAME
from priorline.store.files import atomic

METADATA: dict[str, dict[str, None]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# A fixed salt fixes an SVG's ids. Journals ask for TrueType fonts in a PDF.
FILE_SETTINGS = {"svg.hashsalt": "priorline", "pdf.fonttype": 42}
FRAME_MILLISECONDS = 700


@runtime_checkable
class Animation(Protocol):
    """A figure that moves, and that has a form for paper too."""

    @property
    def titles(self) -> list[str]:
        """One for each frame."""

    def moving(self) -> ggplot:
        """All frames at once, in a `geom_cloud` that maps `frame`."""

    def still(self) -> ggplot: ...


def save_figure(plot: ggplot, path: Path, dpi: int | None = None) -> None:
    """Write a PNG, SVG or PDF, as the suffix says, at the size that the plot's theme holds."""
    with drawn(plot, dpi) as figure, atomic(path) as temporary:
        figure.savefig(temporary, dpi=figure.dpi, metadata=METADATA[path.suffix])


def save_animation(animation: Animation, path: Path, dpi: int | None = None) -> None:
    """Write a GIF. The axes and their text are drawn once, and only the points for each frame."""
    with drawn(animation.moving(), dpi) as figure:
        title = next(text for text in figure.texts if text.get_text() == animation.titles[0])
        artists = [artist for axes in figure.axes for artist in axes.lines]
        frames = [
            [artist for artist in artists if artist.get_label() in (f"{FRAME} {at}", f"{FRAME} {EVERY}")]
            for at in range(len(animation.titles))
        ]
        for artist in [title, *artists]:
            artist.set_animated(True)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        background, images = canvas.copy_from_bbox(figure.bbox), []
        for text, frame in zip(animation.titles, frames, strict=True):
            canvas.restore_region(background)
            title.set_text(text)
            for artist in [title, *frame]:
                figure.draw_artist(artist)
            images.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))
    # One palette keeps the colours from flickering.
    palette = images[0].quantize(255, Image.Quantize.MAXCOVERAGE)
    first, *rest = images = [image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images]
    colours = np.reshape(palette.getpalette() or [], (-1, 3))
    colours[np.asarray(first)[0, 0]] = 255  # Pillow matches colours coarsely, which leaves the background grey.
    for image in images:
        image.putpalette(colours.ravel().tolist())
    with atomic(path) as temporary:
        first.save(temporary, save_all=True, append_images=rest, duration=FRAME_MILLISECONDS, loop=0, optimize=False)


@contextmanager
def drawn(plot: ggplot, dpi: int | None = None) -> Iterator[Figure]:
    """The plot as a matplotlib figure that is laid out, untouched by the user's matplotlibrc."""
    plot = deepcopy(plot) + (theme(dpi=dpi) if dpi else None)
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(plot.theme.rcParams | FILE_SETTINGS)
        # A figure of our own needs no pyplot, and so no display.
        plot.figure = Figure()
        FigureCanvasAgg(plot.figure)
        plot._gridspec = p9GridSpec(1, 1, plot.figure)
        figure = plot.draw()
        add_fallbacks(figure)
        # Left in place, the layout engine would have savefig draw everything twice.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        yield figure
