import pytest

from tests.ccs.resuming.resume_support import Desk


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
