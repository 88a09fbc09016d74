"""Fetch a dataset that the config gives by `url` and `sha256`."""

from pathlib import Path

from priorline.runtime.step import run
from priorline.store.downloads import download


def main(table: Path, url: str, sha256: str) -> None:
    download(url, sha256, table)


if __name__ == "__main__":
    run(main)
