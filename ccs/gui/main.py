"""The command line of `ccs-gui`. It needs Qt only to open the window."""

import argparse
import os
import sys
from collections.abc import Sequence

from ccs import api
from ccs.messages import user_shell


def main(argv: Sequence[str] | None = None) -> int:
    """Open the window, or install or remove its shortcut, and return the exit code."""
    args = _parser().parse_args(argv)
    is_for_a_shortcut = args.install_shortcut or args.remove_shortcut
    try:
        workspace = api.Workspace(args.home, args.data_dir)
        if is_for_a_shortcut:
            print(_change_shortcut(workspace, args.install_shortcut))
            return 0
    except (api.Refusal, OSError) as error:
        if is_for_a_shortcut or not _has_a_display():
            return _fail(str(error))
        if sys.stderr:  # the window says it too, since a shortcut has no terminal
            _fail(str(error))
    try:
        from ccs.gui.window import run
    except ImportError as error:
        install = f'{user_shell().program(sys.executable)} -m pip install "PySide6-Essentials>=6.5"'
        return _fail(
            f"The window needs Qt, which did not load ({error}). Install ccs with its extra, "
            f"ccs-journal[gui], or add Qt to this copy:\n  {install}"
        )
    return run(args.home, args.data_dir)


def _has_a_display() -> bool:
    """Without one, Qt would abort."""
    named = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))
    return named or sys.platform in ("win32", "darwin")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ccs-gui", description="See, move and mend Claude Code sessions in a window."
    )
    parser.add_argument(
        "--home",
        metavar="DIR",
        help="use DIR as the home folder, and ignore the environment's locations",
    )
    parser.add_argument(
        "--data-dir", metavar="DIR", action="append", default=[], help="a desktop app's data folder"
    )
    shortcut = parser.add_mutually_exclusive_group().add_argument
    shortcut("--install-shortcut", action="store_true", help="add ccs to your applications")
    shortcut("--remove-shortcut", action="store_true", help="take that shortcut away")
    return parser


def _change_shortcut(workspace: api.Workspace, install: bool) -> str:
    from ccs.launchers.shortcut import install_shortcut, remove_shortcut

    if install:
        return f"Wrote {install_shortcut(workspace)}"
    removed = remove_shortcut(workspace)
    return f"Removed {removed}" if removed else "There is no shortcut to remove."


def _fail(message: str) -> int:
    if sys.platform == "win32" and sys.stderr is None:  # a GUI script has no console there
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, "ccs", 0x10)
    else:
        print(f"ccs-gui: {message}", file=sys.stderr)
    return 1
