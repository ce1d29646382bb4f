"""A write-ahead journal for changing files that other programs write too."""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from journal.disk import own_files
    from journal.disk.digests import digest_of, file_digest
    from journal.disk.interface import CHUNK, Busy, Disk, Stat
    from journal.disk.own_files import missing_folders
    from journal.disk.private_names import LINES, NEW, is_staging, parse_private_name, public_name
    from journal.disk.real import real_disk
    from journal.effects.evidence import holds, is_blank_staging, is_bookkeeping, starts_with
    from journal.effects.steps import Conflict, Content, Steps
    from journal.engine import Journal, Stopped, UnreadableLog
    from journal.log import Log
    from journal.operation import LOCAL_TROUBLE, GroupSteps, Operation, Work, edits_in, files_in
    from journal.protocol import (
        ABORT,
        ABORTING,
        ADVANCE,
        COMMITTED,
        COMPLETED,
        PLANNED,
        ROLLED_BACK,
        Protocol,
    )
    from journal.records import (
        Append,
        Copy,
        Drop,
        Edit,
        Effect,
        Group,
        Intent,
        Kept,
        LeftOut,
        Move,
        Vouch,
    )
    from journal.reporting import Progress, explain, quiet
else:
    load_on_first_use(globals())
