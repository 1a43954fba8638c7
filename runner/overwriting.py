"""Tells the files that runoff may replace from a user's own work."""

import zlib
from pathlib import Path

from ..dsl.diagnostics import RunoffError


def sealed(markup: bytes) -> bytes:
    """HTML or SVG, with a checksum that shows whether anyone has since edited it."""
    return markup + f"\n<!-- runoff {zlib.crc32(markup):08x} -->\n".encode()


def is_sealed(content: bytes) -> bool:
    return content == sealed(content[: -len(sealed(b""))])


def would_be_lost(path: Path, what: str) -> RunoffError:
    return RunoffError(
        f"error: {path} is not {what} as runoff wrote it, and would be lost"
        "\nhint: choose another name, or remove it"
    )
