import pytest

from journal.disk.real import real_disk
from tests.journal.rig import Rig
from tests.journal.simulated import simulated_rig


@pytest.fixture
def rig(tmp_path):
    return Rig(real_disk(), str(tmp_path))


@pytest.fixture
def sim():
    return simulated_rig()
