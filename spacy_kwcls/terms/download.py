"""Fetching the public terminology files."""

import logging
from collections.abc import Collection
from pathlib import Path

import requests

from ..errors import InputError
from ..io.wordlists import packaged, rows_of

logger = logging.getLogger(__name__)

DOWNLOADS = "terms/downloads.tsv"
_SECONDS = 60


def download_sources(folder: Path, mirror: str | None, given: Collection[str]) -> list[Path]:
    """Fetch each file that is not among the names `given`. A `mirror` holds them side by side."""
    files = []
    for row in rows_of(packaged(DOWNLOADS)[DOWNLOADS]):
        name = row["address"].rpartition("/")[2]
        if name not in given:
            address = f"{mirror.rstrip('/')}/{name}" if mirror else row["address"]
            logger.info("Fetching %s (%s)", name, row["terms of use"])
            try:
                response = requests.get(address, timeout=_SECONDS)
                response.raise_for_status()
            except requests.RequestException as error:
                cause = getattr(error.response, "reason", None) or type(error).__name__
                raise InputError(
                    f"Can't fetch {address}: {cause}. Get that file another way, and name it too."
                ) from None
            files.append(folder / name)
            files[-1].write_bytes(response.content)
    return files
