"""Telegram Desktop's exports, as HTML or JSON."""

from junco.readers.telegram.exports import NoExport, open_export, open_folder
from junco.readers.telegram.merging import Merger

__all__ = ["Merger", "NoExport", "open_export", "open_folder"]
