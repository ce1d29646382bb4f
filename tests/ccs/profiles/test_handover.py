"""`move --profile`, and which rows may open which profile's sessions."""

import shutil
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.ccs.library.backup.backup_support import LOGIN, lines_of, said
from tests.ccs.profiles.profile_support import listed, profile_of
from tests.support.cli import snapshot

TO_WORK = ("move", "login", "--profile", "work")
BELONGINGS = [
    f"file-history/{LOGIN}/0123@v1",
    f"tasks/{LOGIN}/1.json",
    f"uploads/{LOGIN}/photo.png",
    "plans/calm-otter.md",
]


def with_belongings(home):
    side_file = home.begin(slug="calm-otter").with_suffix("") / "subagents" / "agent-1.jsonl"
    names = [*BELONGINGS, side_file.relative_to(home.config)]
    for name in names:
        home.put(Path(home.config, name), str(name))
    return names


def files_in(profile):
    found = snapshot(profile.config).items()
    return {Path(p).relative_to(profile.config): f.data for p, f in found if f.data is not None}


def test_a_session_goes_with_all_its_belongings_and_comes_back(ann, work):
    with_belongings(ann)
    before = files_in(ann)
    outcome = ann.ccs.applied(*TO_WORK)
    assert (files_in(ann), files_in(work)) == ({}, before)
    assert "memory, prompt history, trust and MCP servers" in outcome["notes"][0]

    work.say("At work"), work.put(Path(work.config, f"file-history/{LOGIN}/0123@v2"), "later")
    gained = files_in(work)
    ann.ccs.applied("undo")
    assert (files_in(ann), files_in(work)) == (gained, {}) and said(ann.path())[-1] == "At work"


def test_a_plan_that_a_fork_uses_too_is_copied(ann, work):
    with_belongings(ann), ann.begin("fork", slug="calm-otter")
    ann.ccs.applied(*TO_WORK)
    assert all(Path(each.config, "plans/calm-otter.md").exists() for each in (ann, work))
    ann.ccs.applied("undo")
    assert files_in(work) == {}


@pytest.mark.parametrize("order", [1, -1])
def test_it_can_change_directory_too(ann, work, order):
    ann.begin()
    other = ann.project("other")
    first, second = [[other], ["--profile", "work"]][::order]
    ann.ccs.applied("move", "login", *first, *second)
    assert lines_of(work.path(directory=other))[-1]["relocatedCwd"] == other


def test_a_plain_move_stays_in_its_profile(ann, work):
    work.begin()
    outcome = ann.ccs.applied("move", "login", ann.project("other"))
    assert work.path(directory=ann.project("other")).exists()
    assert "--profile work" in outcome["notes"][-1]


def test_it_needs_somewhere_to_go(ann, work):
    work.begin()
    assert ann.ccs("move", "login").code == 2
    assert ann.ccs("move", "--project", "a", "b", "--profile", "work").code == 2
    assert ann.ccs(*TO_WORK, "--json").json["result"] == "nothing_to_do"


def test_an_open_session_is_refused(ann, work):
    ann.begin(), ann.open_in_claude()
    assert "is open" in ann.ccs.refused(*TO_WORK)


def test_nothing_in_the_other_profile_is_overwritten(ann, work):
    with_belongings(ann), work.put(Path(work.config, BELONGINGS[1]), "its own")
    assert "never overwrites" in ann.ccs.refused(*TO_WORK)


@pytest.mark.parametrize("went_on", [(), ("ann",), ("work",), ("ann", "work")])
def test_a_copy_that_is_there_already_becomes_one_unless_both_went_on(ann, work, went_on):
    with_belongings(ann), shutil.copytree(ann.config, work.config, dirs_exist_ok=True)
    for name in went_on:
        {"ann": ann, "work": work}[name].say(name)
    if len(went_on) == 2:
        assert "never overwrites" in ann.ccs.refused(*TO_WORK)
    else:
        ann.ccs.applied(*TO_WORK)
        assert files_in(ann) == {} and said(work.path())[2:] == list(went_on)


def test_folders_that_are_linked_between_the_profiles_are_left_alone(ann, work):
    with_belongings(ann)
    Path(work.config, "file-history").symlink_to(Path(ann.config, "file-history"))
    ann.ccs.applied(*TO_WORK)
    assert Path(ann.config, BELONGINGS[0]).exists() and work.path().exists()


def test_through_a_linked_projects_folder_only_the_belongings_are_copied(ann, work):
    with_belongings(ann)
    Path(work.config, "projects").symlink_to(Path(ann.config, "projects"))
    before = files_in(ann)
    ann.ccs.applied(*TO_WORK)
    assert files_in(ann) == before and all(Path(work.config, e).exists() for e in BELONGINGS)


def test_undo_holds_a_session_that_went_on_to_a_third_profile(ann, work):
    third = profile_of(ann, ".claude-third")
    ann.begin()
    first = ann.ccs.applied(*TO_WORK)["op_id"]
    ann.ccs.applied("move", "login", "--profile", "third")
    assert "moved again" in ann.ccs("undo", "--id", first, "--apply").out and third.path().exists()


class TestRows:
    @pytest.fixture
    def own(self, ann):
        ann.sign_in("own")
        return ann.sidebar("own")

    @pytest.fixture
    def work(self, ann):
        return profile_of(ann, app="work-app")

    @pytest.mark.parametrize("fields", [{}, {"opens": "later", "priorCliSessionIds": [LOGIN]}])
    def test_a_session_is_not_moved_out_of_its_rows_reach(self, ann, own, work, fields):
        ann.begin(), ann.begin("later"), ann.row(own, "login", ann.shop, **fields)
        assert "looks for it only in profile default" in ann.ccs.refused(
            "move", LOGIN, *TO_WORK[2:]
        )

    def test_nor_by_an_undo(self, ann, own, work):
        ann.begin(), ann.ccs.applied(*TO_WORK), work.row(work.work, "login", ann.shop)
        assert "looks for it only in profile work" in ann.ccs.refused("undo")

    def test_a_row_that_looks_elsewhere_is_found_and_the_fix_works(self, ann, own, work):
        work.begin(), ann.row(own, "login", ann.shop)
        fix = ann.findings()["row_out_of_reach"]["fix"]
        ann.ccs.applied(*fix.split()[1:])
        assert listed(ann) == {"login": "default"} and "row_out_of_reach" not in ann.findings()

    def test_no_row_is_written_where_its_transcript_cannot_be_found(self, ann, own, work):
        ann.begin(), ann.row(own, "login", ann.shop)
        work.begin("job"), work.row(work.work, "job", ann.shop)
        there, before = made_up_id("work"), snapshot(ann.home)
        for command, skipped in (["sync", "--to", there], 1), (["mirror"], 2):
            outcome = ann.ccs(*command, "--apply", "--json").json
            assert outcome["skipped"] == {"of_another_profile": skipped}
        assert "profile work" in ann.ccs.refused("new-row", "--to", LOGIN, "--store", there)
        repoint = "repoint", "--only", "job", "--to", LOGIN, "--store", there
        assert "profile work" in ann.ccs.refused(*repoint)
        assert snapshot(ann.home) == before and ann.ccs("status", "--json").json["aligned"]

    def test_each_app_has_its_own_sign_in(self, ann, own, work):
        assert "identity_disagreement" not in ann.findings()
        assert all(each["named_by"] for each in ann.ccs("accounts", "--json").json)

    def test_repair_lists_each_session_in_its_own_profiles_app(self, ann, own, work):
        ann.begin(entrypoint="claude-desktop"), work.begin("job", entrypoint="claude-desktop")
        profile_of(ann, ".claude-box").begin("boxed", entrypoint="claude-desktop")
        ann.ccs.applied("repair")
        rows = [[p.stem for p in Path(each).iterdir()] for each in (own, work.work)]
        assert rows == [[f"local_{LOGIN}"], [f"local_{made_up_id('job')}"]]
        assert "unlisted_session" not in ann.findings()


def test_an_empty_profile_takes_one_of_many_sessions(ann, work):
    ann.begin()
    for number in range(10):
        ann.transcript(f"other {number}", ann.shop)
    ann.ccs.applied(*TO_WORK)
    assert len(files_in(work)) == 1
