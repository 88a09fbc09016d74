"""Fetching a file by its address and checksum."""

import gzip
import hashlib
import zlib
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from priorline.errors import UserError
from priorline.plan.digests import file_digest
from priorline.plan.paths import public_address
from priorline.store.files import atomic

MAX_BYTES = 2 * 10**9
TIMEOUT = 30  # Seconds of silence, not of the whole transfer.
BY_HAND = "or download the file yourself and give its `path`"


def download(url: str, sha256: str, target: Path) -> None:
    """`target` appears only once it is whole and has the right checksum."""
    address = public_address(url)
    with atomic(target) as temporary:
        try:
            encoded = fetch(url, temporary)
            # Servers also label a stored .gz file as gzip-encoded. Only the checksum tells which is meant.
            if encoded and file_digest(temporary) != sha256.lower():
                unpack(temporary)
        except (requests.RequestException, UserError) as error:
            raise UserError(f"cannot download {address}: {explain(error)}") from error
        with temporary.open("rb") as file:
            start = file.read(200).lstrip().lower()
            file.seek(0)
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found == sha256.lower():
            return
        if start.startswith((b"<!doctype html", b"<html")):
            raise UserError(f"{address} is a web page, not a table. Give the address of the raw file.")
        raise UserError(
            f"the file at {address} has the sha256 {found}, not {sha256}. It has changed or was damaged on the way. "
            "If it is the table that you mean, put its sha256 in the config."
        )


def fetch(url: str, target: Path) -> bool:
    """Save the bytes as they are sent, and tell whether they are labelled as gzip-encoded."""
    # Asking for the bytes as they are stored keeps the checksum and the length those of the file.
    with requests.get(url, stream=True, timeout=TIMEOUT, headers={"Accept-Encoding": "identity"}) as response:
        response.raise_for_status()
        length = response.headers.get("Content-Length", "")
        size = int(length) if length.isdecimal() else 0
        check_size(size)
        name = urlsplit(url).path.rpartition("/")[2]
        if encoded := "gzip" in response.headers.get("Content-Encoding", "").lower():
            response.raw.headers.discard("Content-Encoding")
        progress = tqdm(desc=f"Downloading {name}", total=size or None, unit="B", unit_scale=True, mininterval=0.5)
        with target.open("wb") as file, progress:
            for block in response.iter_content(2**16):
                progress.update(file.write(block))
                check_size(file.tell())
    return encoded


def unpack(path: Path) -> None:
    with atomic(path) as temporary, gzip.open(path) as packed, temporary.open("wb") as file:
        try:
            while file.write(packed.read(2**20)):
                check_size(file.tell())
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise UserError("the transfer was cut short. Run again.") from None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"it is larger than {MAX_BYTES // 10**9} GB, the limit for a table.")


def explain(error: Exception) -> str:
    failures = requests.exceptions
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, failures.HTTPError) and (answer := error.response) is not None:
        advice = "Try again later" if answer.status_code >= 500 or answer.status_code == 429 else "Check the address"
        return f"the server answered {answer.status_code} {answer.reason}. {advice}, {BY_HAND}."
    if isinstance(error, failures.ChunkedEncodingError | failures.ContentDecodingError):
        return "the transfer was cut short. Run again."
    if isinstance(error, failures.SSLError):
        return f"no secure connection could be made. Check the server's certificate and any proxy, {BY_HAND}."
    if isinstance(error, failures.ConnectionError | failures.Timeout):
        return f"the server does not answer. Check the network and the address, {BY_HAND}."
    if isinstance(error, failures.TooManyRedirects):
        return f"the server redirects without end. Check the address, {BY_HAND}."
    return "that is not a valid web address."
