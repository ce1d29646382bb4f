"""An encrypted library's keys: wrapped by a passphrase there, and unwrapped on each machine."""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from ccs.core.locking import exclusive
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.library.library import Library, open_source
from ccs.library.store.format1 import read_small_file
from ccs.library.store.records import KEY_NAME
from ccs.messages import Problem, Refusal, cannot_read, refuse, suggest
from ccs.stored import Key, Keys, Settings
from journal import digest_of, file_digest

Passphrase = str | Callable[[], str | None] | None
LOST_PASSPHRASE = "Keep the passphrase safe, away from this machine: a lost one loses the backup."
# Unwrapping takes 2**N KiB of memory, and whoever wrote the file chose N.
_WORK = re.compile(rb"age-encryption\.org/v1\n-> scrypt \S+ (\d+)\n")
_MOST_WORK = 22


def new_secret() -> str:
    """Make an age key."""
    from pyrage import x25519

    return str(x25519.Identity.generate())


def wrap(secret: str, passphrase: Passphrase, library: str) -> Key:
    """Wrap a new key for a library. Refuses without a passphrase."""
    import pyrage

    if not (typed := passphrase() if callable(passphrase) else passphrase):
        step = "Type one at a terminal, or set CCS_PASSPHRASE."
        raise refuse("invalid", "Encrypting needs a passphrase.", step)
    wrapped = pyrage.passphrase.encrypt(f"{secret}\n".encode(), typed)
    return Key(library, key_name(secret), secret, wrapped)


def key_name(secret: str) -> str:
    """The name of a key's file. It is a digest, so it does not give away the public half."""
    from pyrage import x25519

    public = str(x25519.Identity.from_str(secret).to_public())
    return f"key-{digest_of([public.encode()])[:16]}.age"


def keep(workspace: Workspace, *keys: Key) -> None:
    """Save keys in ccs's own folder. None is ever taken out: it may be the only copy."""
    with exclusive(workspace.journal()), workspace.stores.changing(Keys) as stored:
        stored.keys += [key for key in keys if key not in stored.keys]


def keys_of(workspace: Workspace, library: Library) -> list[Key]:
    """The keys that this machine has unwrapped for a library."""
    return [key for key in workspace.stores.load(Keys).keys if key.library == library.place]


def locked_keys(workspace: Workspace, source: str | None = None) -> list[str]:
    """The key files that still need their passphrase, in the library or in a folder or file."""
    with suppress(Refusal, OSError):  # the command itself says what is wrong with the place
        library = open_source(workspace, workspace.stores.load(Settings), source)
        known = {key.name.removesuffix(".age") for key in keys_of(workspace, library)}
        names = (n for n in _key_files(workspace, library) if not n.startswith(tuple(known)))
        return [os.path.join(library.folder, name) for name in names]
    return []


def unlock(workspace: Workspace, passphrase: str, source: str | None = None) -> str | None:
    """Unwrap a library's keys for this machine, for good. Refuses if it then has none.

    Returns a warning if another machine's key stays locked.
    """
    import pyrage

    locked, opened = locked_keys(workspace, source), []
    library = open_source(workspace, workspace.stores.load(Settings), source)
    place = library.place
    problem = Problem("invalid", f"That is not the passphrase of {place}.", "Try again.")
    for path in locked:
        try:
            wrapped = read_small_file(workspace.disk, path)
            if not ((work := _WORK.match(wrapped)) and int(work[1][:3]) <= _MOST_WORK):
                raise ValueError("it is no key file, or is cut short")
            secret = pyrage.passphrase.decrypt(wrapped, passphrase).decode().strip()
            opened.append(Key(place, key_name(secret), secret, wrapped))
        except pyrage.DecryptError:
            continue
        except (OSError, ValueError, pyrage.IdentityError) as error:
            step = "If it is half-synced, try again later."
            problem = Problem("damaged", f"{cannot_read(path, error)}.", step)
    if opened:
        keep(workspace, *opened)
    elif locked and library.secret is None:
        raise Refusal(problem)
    if len(opened) < len(locked):
        return f"{place} has a further key, with another passphrase. Its copies stay closed."
    return None


def no_key(library: Library) -> Problem:
    """The problem that this machine cannot open an encrypted library or file."""
    command = suggest("backup") if library.folder == library.place else "this"
    return Problem(
        "needs_consent",
        f"{library.place} is encrypted, and this machine does not have its key.",
        "To give the passphrase once, run "
        + command
        + " at a terminal, or with CCS_PASSPHRASE set.",
    )


def require_key(library: Library) -> None:
    """Refuse an encrypted library for which this machine has no key."""
    if library.encrypted and library.secret is None:
        raise Refusal(no_key(library))


def absent_keys(workspace: Workspace, library: Library) -> list[Key]:
    """This machine's keys of which the library has no whole file."""
    there = set(_key_files(workspace, library).values())
    return [key for key in keys_of(workspace, library) if digest_of([key.wrapped]) not in there]


def _key_files(workspace: Workspace, library: Library) -> dict[str, str | None]:
    names = filter(KEY_NAME.fullmatch, workspace.disk.names(library.folder))
    return {name: file_digest(workspace.disk, os.path.join(library.folder, name)) for name in names}


def put_keys(plan: Plan, workspace: Workspace, library: Library, keys: list[Key]) -> None:
    """Plan to write these keys' files. One that is damaged stays, and ours goes beside it."""
    for key in keys:
        path = os.path.join(library.folder, key.name)
        while workspace.disk.stat(path):
            path = path.removesuffix(".age") + "-again.age"
        effect, stays = plan.create(path, key.wrapped), "A key is never removed."
        plan.add("The key", [effect], detail="stored under the passphrase", stays=stays)
