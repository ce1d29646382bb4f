"""A write-ahead journal for changing files that other programs write too."""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from journal.disk import own_files, private_names
    from journal.disk.digests import digest_of, file_digest
    from journal.disk.interface import CHUNK, Busy, Disk, Stat
    from journal.disk.private_names import parse_private_name, public_name
    from journal.disk.real import real_disk
    from journal.effects.evidence import holds, is_blank_staging, is_bookkeeping, starts_with
    from journal.effects.steps import Conflict, Content
    from journal.engine import Journal, Stopped, UnreadableLog
    from journal.log import Log
    from journal.protocol import COMPLETED, ROLLED_BACK, Protocol
    from journal.records import Append, Copy, Drop, Edit, Effect, Group, Intent, Move, Vouch
    from journal.reporting import Progress, explain, quiet
else:
    load_on_first_use(globals())
