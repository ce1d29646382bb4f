import pytest

from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome
from journal.disk.real import real_disk
from tests.support.accounts import TwoAccounts
from tests.support.cli import Ccs, Misfiled
from tests.support.records import Talk


@pytest.fixture
def machine(tmp_path):
    """An empty home on the real disk, marked as a demo so that the real app may stay open."""
    home = tmp_path.resolve() / "home"
    home.mkdir()
    (home / DEMO_MARK).write_text('{"format":1}\n')
    return MadeUpHome(real_disk(), str(home), this_system())


@pytest.fixture
def ccs(machine):
    return Ccs(machine.home)


@pytest.fixture
def login(machine):
    return Misfiled(machine)


@pytest.fixture
def two(machine):
    return TwoAccounts(machine)


@pytest.fixture
def talk(machine):
    return Talk(machine)
