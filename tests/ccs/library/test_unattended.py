"""What must be said in advance, or not lost, when nobody watches a share."""

import os

from ccs import api
from ccs.demo.made_up import made_up_id


def test_the_hook_and_the_agent_are_refused_until_a_synced_folder_is_agreed_to(machine, ccs):
    os.makedirs(os.path.join(machine.home, ".ccs-library", ".stfolder"))
    assert "ccs library use" in ccs.refused("library", "hook", "install")
    assert ccs("agent", "install", "--share").code == 1
    assert ccs("library", "use", "~/.ccs-library", "--yes").code == 0
    ccs.applied("library", "hook", "install")


def test_a_share_keeps_an_exclusion_made_while_it_was_being_planned(machine, ccs):
    machine.transcript("login", machine.project("app"))
    workspace, secret = api.Workspace(machine.home), machine.project("secret")
    plan = api.plan_share(workspace)
    ccs("library", "exclude", secret, "--apply")
    assert api.apply(workspace, plan).result == "completed"
    assert ccs("library", "--json").json["excluded"] == [secret]


def test_undo_is_not_offered_for_what_it_would_leave(machine, ccs):
    directory = machine.project("app")
    machine.transcript("login", directory, ["one"])
    published = ccs("share", "--apply", "--machine", "laptop").out
    assert "Done" in published and "takes it back" not in published
    os.remove(machine.transcript_path("login", directory))
    assert "takes it back" in ccs("library", "restore", "one", "--apply").out


def test_exclude_names_the_copy_of_another_machine(machine, ccs):
    machine.transcript("login", machine.project("app"))
    ccs.applied("share", "--machine", "laptop")
    assert "on laptop too" in ccs("library", "exclude", made_up_id("login")).out
