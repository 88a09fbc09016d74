"""One file from a plot for each of several responses, one below the other."""

import io
import tempfile
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

from matplotlib.backends.backend_pdf import PdfPages
from PIL import Image, ImageSequence
from plotnine import ggplot

from priorline.figures.saving import FRAME_MILLISECONDS, METADATA, drawn
from priorline.store.files import atomic

SVG = "http://www.w3.org/2000/svg"


def save_pages(plots: list[ggplot], path: Path) -> None:
    """A PDF has a page for each."""
    with atomic(path) as temporary, PdfPages(temporary, metadata=METADATA[".pdf"]) as pages:
        for plot in plots:
            with drawn(plot) as figure:
                pages.savefig(figure)


def save_stacked(savers: list[Callable[[Path], None]], path: Path) -> None:
    """Each saver writes its own PNG, GIF or SVG."""
    with tempfile.TemporaryDirectory() as folder:
        parts = [Path(folder, f"{place}{path.suffix}") for place in range(len(savers))]
        for save, part in zip(savers, parts, strict=True):
            save(part)
        with atomic(path) as temporary:
            (stack_drawings if path.suffix == ".svg" else stack_images)(
                [part.read_bytes() for part in parts], temporary
            )


def stack_images(files: list[bytes], path: Path) -> None:
    """A shorter animation rests on its last frame."""
    opened = [Image.open(io.BytesIO(file)) for file in files]
    films = [[frame.convert("RGB") for frame in ImageSequence.Iterator(image)] for image in opened]
    frames = []
    for shots in zip_longest(*films):
        frame, top = Image.new("RGB", (max(i.width for i in opened), sum(i.height for i in opened)), "white"), 0
        for shot, film in zip(shots, films, strict=True):
            frame.paste(shot or film[-1], (0, top))
            top += film[-1].height
        frames.append(frame)
    if path.suffix == ".png":
        frames[0].save(path, dpi=opened[0].info.get("dpi"))
    else:
        frames[0].save(path, save_all=True, append_images=frames[1:], duration=FRAME_MILLISECONDS, loop=0)


def stack_drawings(files: list[bytes], path: Path) -> None:
    ElementTree.register_namespace("", SVG)
    ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")
    whole, top, widest = ElementTree.Element(f"{{{SVG}}}svg"), 0.0, 0.0
    for drawing in map(ElementTree.fromstring, files):
        width, height = drawing.attrib["viewBox"].split()[2:]
        drawing.attrib |= {"y": f"{top:g}", "width": width, "height": height}
        whole.append(drawing)
        top, widest = top + float(height), max(widest, float(width))
    whole.attrib |= {"width": f"{widest:g}pt", "height": f"{top:g}pt", "viewBox": f"0 0 {widest:g} {top:g}"}
    ElementTree.ElementTree(whole).write(path, encoding="utf-8", xml_declaration=True)
