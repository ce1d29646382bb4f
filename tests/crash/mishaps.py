"""Damage that gives `ccs repair` something to mend."""

import os

from ccs.demo.made_up import made_up_id
from journal.disk.private_names import ASIDE, private_name
from tests.crash import threads
from tests.crash.other_programs import save
from tests.crash.world import DIRECTORIES, PROJECTS, is_row, transcripts_of


def a_row_of_nul_bytes(disk):
    for path in sorted(filter(is_row, disk.files()))[:1]:
        save(disk, path, b"\0" * 20)


def lost_rows(disk):
    for path, data in disk.files().items():
        if is_row(path) and made_up_id("two").encode() in data:
            disk.unlink(path)


def _in_another_folder(disk, content_for):
    for path in transcripts_of(disk, made_up_id("one"))[:1]:
        copy = f"{PROJECTS}/-h-code-old/{os.path.basename(path)}"
        if not disk.stat(copy):
            save(disk, copy, content_for(disk.read(path)))


def a_second_copy(disk):
    _in_another_folder(disk, lambda data: data[:100])


def a_split(disk):
    """A CLI that stayed open through a move has made the file again, with only its new turn."""
    turn = next(threads.serials), made_up_id("one"), DIRECTORIES[0]
    _in_another_folder(disk, lambda data: threads.exchange(*turn, threads.resume(data).leaf))


def a_private_name(disk):
    for path in transcripts_of(disk, made_up_id("two"))[:1]:
        disk.rename(path, private_name(path, f"{next(threads.serials):08}", ASIDE))


def a_lost_parent(disk):
    """The next turn follows a record that never reached the disk. It is too late to be bridged."""
    for path in transcripts_of(disk, made_up_id("one"))[:1]:
        serial = 10_000 * next(threads.serials)
        turn = threads.exchange(serial, made_up_id("one"), DIRECTORIES[0], made_up_id(str(serial)))
        data = disk.read(path)
        save(disk, path, data + threads.after_torn_line(data) + turn)


_ALL = (a_row_of_nul_bytes, lost_rows, a_second_copy, a_split, a_private_name, a_lost_parent)
MISHAPS = {mishap.__name__: mishap for mishap in _ALL}
