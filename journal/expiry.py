"""Bounds what the journal keeps of finished operations."""

import os

from journal.catalog import Catalog, Listed
from journal.disk import own_files
from journal.log import LOG_NAME

MAX_AGE_MS = 90 * 86_400_000
MAX_BYTES = 500_000_000
# A background job never stops adding operations.
MAX_BACKGROUND = 500


def expire(catalog: Catalog, now_ms: int) -> None:
    """Delete the oldest file copies beyond the limits. Only background operations lose logs too."""
    totals = catalog.totals
    while len(totals.background) > MAX_BACKGROUND:
        _expire_one(catalog, totals.background[0])
    while oldest := _oldest(catalog):
        if totals.size <= MAX_BYTES and now_ms - oldest.started_at <= MAX_AGE_MS:
            return
        _expire_one(catalog, oldest)


def _oldest(catalog: Catalog) -> Listed | None:
    totals = catalog.totals
    own = [catalog.line(totals.expired)] if totals.expired < totals.lines else []
    return min([*own, *totals.background[:1]], key=lambda each: each.started_at, default=None)


def _expire_one(catalog: Catalog, listed: Listed) -> None:
    disk, totals = catalog.disk, catalog.totals
    folder = os.path.join(catalog.ops_folder, listed.op_id)
    for name in disk.names(folder):
        if name != LOG_NAME:
            disk.unlink(os.path.join(folder, name))
    totals.size -= listed.size
    if totals.background[:1] == [listed]:
        disk.sync([folder])  # copies that outlived their log would read as damage
        own_files.remove_folder(disk, folder)
        del totals.background[0]
    else:
        totals.expired += 1
