"""Makes packs again that an operation discarded, from the files that held their content."""

import os
from functools import partial

from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.publishing.packer import pack_effect
from ccs.messages import HoldBack
from journal import SEALED, Discard, Effect, Log, PackRecord, Slice, Tally, codec


def packs_back(plan: Plan, survey: Survey, log: Log, effect: Discard) -> list[Effect]:
    """The effects that reverse a discard, the newest pack first. May raise HoldBack."""
    disk, folder = survey.disk, os.path.dirname(effect.path)
    if any(survey.digest(log.copy_path(digest)) != digest for digest in effect.saved):
        raise HoldBack("not_found", f"the journal's record of {folder} has expired or is damaged")
    listing = codec.decode(disk.read(log.copy_path(effect.saved[0])), list[tuple[str, PackRecord]])
    pieces = [piece for _, record in listing for piece in record.pieces]
    chains = {piece.digest: piece.chain for piece in pieces}
    effects: list[Effect] = []
    for name, record in reversed(listing):
        path, slices = os.path.join(folder, name), []
        for piece in record.pieces:
            saved = piece.digest in effect.saved
            source = log.copy_path(piece.digest) if saved else effect.keepers[piece.path]
            slices.append(
                Slice(piece, source, partial(disk.open, source), chains.get(piece.base, ""))
            )
            with disk.open(source) as file:
                if (
                    Tally(piece.offset, slices[-1].base_chain).read(file, piece.size)
                    != piece.digest
                ):
                    raise HoldBack(
                        "conflict", f"{path} cannot be made again: {source} has other bytes"
                    )
        secrets = disk.secrets(path) if name.endswith(SEALED) else [None]
        if not secrets:
            raise HoldBack("needs_consent", f"this machine no longer has the key for {path}")
        if not survey.stat(path):
            effects.append(pack_effect(plan, path, record, slices, secrets[0]))
    return effects
