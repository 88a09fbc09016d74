"""The report of one analysis, which is then stored with the fit, together with the tables and figures."""

import tempfile
from pathlib import Path

import msgspec

from priorline.plan.figures import Gallery
from priorline.plan.paths import VERSIONS
from priorline.plan.report import Subject
from priorline.report.analysis import analysis_page
from priorline.report.material import Material
from priorline.report.pages import with_links
from priorline.runtime.step import run, terminal
from priorline.store.files import write_bytes
from priorline.store.outputs import store_outputs
from priorline.store.versions import read_manifest


def main(
    manifest: Path,
    tables: list[Path],
    gallery: Path,
    figures: list[Path],
    work: list[Path],
    page: Path,
    subject: Subject,
) -> None:
    figures = [*map(Path, msgspec.json.decode(gallery.read_bytes(), type=Gallery).drawn), *figures]
    material = Material(subject, read_manifest(manifest), {path.name: path for path in tables + work}, figures)
    write_bytes(page, (text := analysis_page(material)).encode())
    version = VERSIONS / subject.name / material.manifest.id
    if version.is_dir():
        images, others = ({path.relative_to(page.parent).as_posix(): path for path in own} for own in (figures, tables))
        write_bytes(linked := Path(tempfile.gettempdir(), page.name), with_links(text, images).encode())
        store_outputs(version, images | others | {page.name: linked})
    else:
        terminal.warning("%s is gone, so this report is not stored. Delete %s and run again.", version, manifest)


if __name__ == "__main__":
    run(main)
