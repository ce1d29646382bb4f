from contextlib import ExitStack, closing

import pytest

from tests.ccs.resuming.resume_support import Desk
from tests.support.terminal import TMUX, Terminal


@pytest.fixture
def ann(tmp_path):
    return Desk(tmp_path, "ann")


@pytest.fixture
def bob(tmp_path, ann):
    """Another machine, with the same library."""
    other = Desk(tmp_path, "bob")
    for home in ann, other:
        assert home.ccs("library", "use", tmp_path / "library").code == 0
    return other


@pytest.fixture
def open_terminal():
    """Takes the arguments of `Terminal`, and closes each one afterwards."""
    if not TMUX:
        pytest.skip("tmux is not installed")
    with ExitStack() as opened:
        yield lambda *where, **how: opened.enter_context(closing(Terminal(*where, **how)))
