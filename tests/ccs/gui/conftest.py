import importlib
from functools import partial

import pytest

from ccs import api

try:
    importlib.import_module("PySide6.QtWidgets")
    WHY_NO_QT = None
except ImportError as error:
    WHY_NO_QT = f"Qt does not load ({error}); `pip install -e '.[gui]'` adds it"


def pytest_configure(config):
    if not WHY_NO_QT:
        config.pluginmanager.import_plugin("pytestqt.plugin")


@pytest.fixture(scope="session")
def qapp_args():
    return ["ccs-gui", "-platform", "offscreen"]


@pytest.fixture
def open_window(request, machine):
    """Opens the window on `machine`, or another `home`. Keywords go to its workspace."""
    if WHY_NO_QT:
        pytest.skip(WHY_NO_QT)
    from tests.ccs.gui.person import Person

    qtbot, opened = request.getfixturevalue("qtbot"), []

    def open_it(home=machine.home, **keywords):
        opened.append(Person(qtbot, partial(api.Workspace, home, **keywords)))
        return opened[-1]

    yield open_it
    for person in opened:
        person.wait()
