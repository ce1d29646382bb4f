"""A write-ahead journal for changing files that other programs write too."""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from journal.disk import own_files, private_names
    from journal.disk.digests import digest_of, file_digest
    from journal.disk.interface import CHUNK, Busy, Disk, Stat
    from journal.disk.private_names import parse_private_name, public_name
    from journal.disk.real import real_disk
    from journal.disk.spelling import as_on_disk, is_one_place, loosely, real_path
    from journal.effects.evidence import (
        MEND_KEY,
        MEND_MARK,
        MOVED_KEY,
        MOVED_MARK,
        NAMED_KEY,
        holds,
        is_blank_staging,
        is_bookkeeping,
        is_mend,
        starts_with,
    )
    from journal.effects.steps import Conflict, Content
    from journal.engine import Journal, Stopped, UnreadableLog
    from journal.log import Log
    from journal.nesting import require_shallow
    from journal.packs.bundle import bundle_bytes
    from journal.packs.disk import PackedDisk
    from journal.packs.folder import PackFolder, Unpacked
    from journal.packs.format import PackRecord, Piece, Slice, pack_bytes
    from journal.packs.names import (
        SEALED,
        BadPack,
        inside_bundle,
        new_pack_name,
        packed_path,
        parse_packed,
        serial_of,
    )
    from journal.packs.streams import can_encrypt, sealed, unsealed, zstd
    from journal.packs.tally import Tally
    from journal.protocol import COMPLETED, ROLLED_BACK, Protocol
    from journal.records import (
        Append,
        Copy,
        Discard,
        Drop,
        Edit,
        Effect,
        Group,
        Intent,
        Move,
        Pack,
        Part,
        Vouch,
    )
    from journal.reporting import Progress, explain, quiet
else:
    load_on_first_use(globals())
