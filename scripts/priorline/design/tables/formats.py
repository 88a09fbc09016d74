"""Choosing a reader by a file's first bytes, since names mislead and downloads may have none."""

import bz2
import gzip
import io
import logging
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from priorline.design.tables import binary
from priorline.design.tables.cells import MAX_BYTES, Cells, check_size, check_width
from priorline.design.tables.delimited import read_delimited
from priorline.design.tables.rds import read_r
from priorline.design.tables.workbook import read_workbook
from priorline.errors import UserError
from priorline.plan.schema.dataset import Dataset


def open_zipped(file: io.BytesIO) -> IO[bytes]:
    """The one file in a zip archive. A workbook is an archive too, and stays whole."""
    archive = zipfile.ZipFile(file)
    names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
    if "[Content_Types].xml" in names or "mimetype" in names:
        return io.BytesIO(file.getvalue())
    if len(names) != 1:
        raise UserError(f"it is a zip archive of {len(names)} files. Unpack it, and give the table's `path`.")
    return archive.open(names[0])


COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    b"PK\x03\x04": open_zipped,
    b"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
SIGNATURES = {
    "a workbook": b"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": b"PAR1\x15",
    "Feather": b"ARROW1|FEA1",
    "RData": rb"RD[XAB][23]\r?\n",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
    "RDS": rb"[XB]\n[\x00\x02\x03]|A\r?\n[23]\r?\n\d{6}",
    "Stata": b"<stata_dta>|[\x66-\x73][\x01\x02]\x01",
    "SPSS": rb"\$FL[23]",
}
NOT_TABLES = {
    rb"(?i)\s*<(!doctype html|html|\?xml)": "a web page or XML, not a table. Save or link to the table itself",
    rb'\s*(\{|\[\s*\{)\s*"': "JSON, not a table. Save it as CSV",
    rb"%PDF": "a PDF, not a table. Save the table as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the table with `git lfs pull`",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd. Save it uncompressed or with gzip",
}


def read_cells(path: Path, dataset: Dataset) -> Cells:
    try:
        cells = read_format(read_content(path), dataset)
        check_width(cells.frame.shape[1])
        if cells.frame.empty:
            raise UserError("it has no rows of data.")
    except UserError as error:
        raise UserError(f"cannot read {path}: {error}") from error
    return cells


def read_content(path: Path) -> bytes:
    if path.is_dir():
        raise UserError("it is a folder, not a file.")
    if not path.is_file():
        raise UserError("there is no such file. Give its path from the project's folder, with forward slashes.")
    check_size(path.stat().st_size)
    content = path.read_bytes()
    for signature, open_compressed in COMPRESSIONS.items():
        if re.match(signature, content):
            try:
                with open_compressed(io.BytesIO(content)) as file:
                    content = file.read(MAX_BYTES + 1)
            except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
                raise UserError("it is damaged, cut short or locked with a password. Save or copy it again.") from error
            check_size(len(content))
    return content


def read_format(content: bytes, dataset: Dataset) -> Cells:
    for signature, description in NOT_TABLES.items():
        if re.match(signature, content[:200]):
            raise UserError(f"it is {description}.")
    kind = next((kind for kind, signature in SIGNATURES.items() if re.match(signature, content)), None)
    if dataset.sheet and kind != "a workbook":
        raise UserError("it is not a workbook, so it has no sheets. Remove `sheet`.")
    if kind is None:
        return read_delimited(content, dataset.encoding)
    readers: dict[str, Callable[[], Cells]] = {
        "a workbook": lambda: read_workbook(content, dataset.sheet),
        **dict.fromkeys(["Parquet", "Feather"], lambda: binary.read_arrow(content, kind)),
        **dict.fromkeys(["RDS", "RData"], lambda: read_r(content, kind, dataset.encoding)),
        **dict.fromkeys(binary.PROGRAMS, lambda: binary.read_labelled(content, kind, dataset.encoding)),
    }
    try:
        return readers[kind]()
    except (UserError, MemoryError, ImportError):
        raise
    except Exception as error:  # Each library meets a damaged file with exceptions of its own.
        logging.exception("The reader failed")
        raise UserError(
            f"it starts like {kind}, but it is damaged, locked with a password or of another kind "
            f"({str(error)[:100] or type(error).__name__}). Save it again, or as CSV."
        ) from error
