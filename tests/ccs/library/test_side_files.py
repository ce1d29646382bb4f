"""A session's side files travel by themselves, while its transcript stays as it is."""

from pathlib import Path

import pytest

from tests.ccs.library.share_support import LOGIN, Computer, shared_pair


def task(computer, number=1):
    return Path(computer.config, "tasks", LOGIN, f"{number}.json")


def subagent(computer):
    return computer.login.parent / LOGIN / "subagents" / "agent-1.jsonl"


@pytest.mark.parametrize("format", [1, 2])
def test_they_follow_whenever_they_change(tmp_path, format):
    desk, laptop = shared_pair(tmp_path, format)
    transcript, lines = laptop.login.read_bytes(), b""
    for step, status in enumerate([b'"open"', b'"done"', b'"open"']):
        lines += desk.turns("login", desk.shop, [f"Step {step}"], isSidechain=True)
        desk.write(str(task(desk)), status, hours_ago=0.5 - step / 10)
        desk.write(str(subagent(desk)), lines, hours_ago=0.5 - step / 10)
        desk.share() if format == 2 else desk.share_in_format_1()
        laptop.share()
        assert (task(laptop).read_bytes(), subagent(laptop).read_bytes()) == (status, lines)
    assert laptop.login.read_bytes() == transcript and len(desk.copies()) == 1


def test_a_change_back_follows_too_and_an_older_one_does_not(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    for step, status in enumerate([b'"open"', b'"done"', b'"open"']):
        desk.write(str(task(desk)), status, hours_ago=0.5 - step / 10)
        desk.share()
        laptop.share()
        assert task(laptop).read_bytes() == status
    laptop.write(str(task(laptop)), b'"newest"', hours_ago=0.1)
    desk.write(str(task(desk)), b'"older"', hours_ago=0.2)
    for computer in (desk, laptop, desk):
        computer.share()
    assert task(laptop).read_bytes() == task(desk).read_bytes() == b'"newest"'


@pytest.mark.parametrize("came_with", ["itself", "a turn"])
def test_one_that_is_deleted_here_is_not_brought_back_at_every_run(tmp_path, came_with):
    desk, laptop = shared_pair(tmp_path)
    desk.write(str(task(desk)), b'"open"')
    if came_with == "a turn":
        desk.say("More")
    desk.share()
    laptop.ccs("share")  # a preview must not count as having brought it
    laptop.share()
    task(laptop).unlink()
    laptop.share()
    assert not task(laptop).exists()


def test_nor_when_two_clones_have_different_ones(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    twin = desk.clone()
    for number, computer in enumerate([desk, twin]):
        computer.write(str(task(computer, number)), b'"open"')
        computer.share()
    laptop.share()
    for number in range(2):
        task(laptop, number).unlink()
    laptop.share()
    assert not list(task(laptop).parent.iterdir())


def test_of_two_machines_changes_the_newer_arrives_in_the_end(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    third = Computer(tmp_path, "third")
    third.share()
    for computer, hours_ago in (desk, 0.5), (third, 0.2):
        computer.write(str(task(computer)), str(hours_ago).encode(), hours_ago)
        computer.share("--publish-only")
    laptop.share()
    laptop.share()
    assert task(laptop).read_bytes() == b"0.2"


def test_they_wait_while_the_session_is_open_here(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    desk.write(str(task(desk)), b'"open"')
    desk.share()
    live = laptop.open_login()
    laptop.share()
    assert not task(laptop).exists()
    live.unlink()
    laptop.share()
    assert task(laptop).exists()


def test_one_that_came_with_a_new_session_does_not_come_again_either(tmp_path):
    desk, laptop = Computer(tmp_path, "desk"), Computer(tmp_path, "laptop")
    desk.begin()
    desk.write(str(task(desk)), b'"open"')
    desk.share()
    laptop.share()
    laptop.ccs.applied("undo")
    laptop.share()
    task(laptop).unlink()
    laptop.share()
    assert not task(laptop).exists()
