import pytest

from tests.ccs.export.export_support import TALK, Page, Talk


@pytest.fixture
def talk(machine):
    return Talk(machine)


@pytest.fixture
def page(ccs, tmp_path):
    """Exports "talk" to talk.html, and parses that."""

    def exported(*options):
        result = ccs("export", TALK, "-o", tmp_path / "talk.html", *options)
        assert result.code == 0, result
        return Page(tmp_path / "talk.html")

    return exported
