"""Releases must agree on which paths a library copy may have: one stray path voids its record."""

import pytest

from ccs.demo.made_up import made_up_id
from ccs.library.store.records import File, is_safe


@pytest.mark.parametrize(
    ("pattern", "travels", "is_state"),
    [
        ("ID.jsonl", True, False),
        ("ID/subagents/a.meta.json", True, True),
        ("ID/subagents/A.META.JSON", True, False),
        ("ID.desktop-released.json", False, False),
        ("ID.Desktop-Released.JSON", False, False),
        ("ID.desktop-released.json/inside", False, False),
        ("ID.d/a.desktop-released.json", True, False),
        ("config/file-history/ID/a@v1", True, False),
        ("config/tasks/ID/1.json", True, True),
        ("config/session-env/ID/env", False, False),
    ],
)
def test_what_travels_and_what_may_be_replaced(pattern, travels, is_state):
    path = pattern.replace("ID", made_up_id("login"))
    kind = File(path, 0, "", 0).belonging

    assert (is_safe(path), bool(kind and kind.is_state)) == (travels, is_state)
