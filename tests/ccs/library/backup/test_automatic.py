"""The hook's runs: killed, at once, beside other operations, and what is said when they fail."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from ccs.library.backup import automatic
from tests.ccs.library.backup.backup_support import DAY, LOGIN, Home, said, typed
from tests.support.cli import CHECKOUT, fields_of, run_child
from tests.support.killing import Killed, kill_after
from tests.support.real_cli import wait_until


@pytest.fixture
def auto(ann):
    ann.fill().ccs.applied("backup", "--auto")
    return ann


def complaints(home):
    """What `list`, `library` and `doctor` say about automatic backup. They must agree."""
    finding = home.findings().get("backup_failing")
    shown = [home.ccs("list").err, home.ccs("library").err]
    if finding is None:
        assert not any("Automatic" in each for each in shown)
        return None
    assert all("Automatic backup" in each and "ccs backup --auto --apply" in each for each in shown)
    return finding["message"]


def kill_the_hook(home, monkeypatch, phase, name="login"):
    """Stop a run once its operation's log has reached `phase`."""

    def apply(workspace, plan, **keywords):
        def watch(*_):
            if api.operations(workspace)[0].state == phase:
                raise Killed

        return api.apply(workspace, plan, progress=watch, **keywords)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(automatic, "apply", apply)
        home.turn_ends(name)


def unfinished(home):
    return [each.op_id for each in api.Workspace(home.home).journal().unfinished()]


@pytest.mark.parametrize("phase", ["planned", "staged", "published", "committed"])
def test_the_next_run_settles_a_killed_one_and_publishes_its_session_too(auto, monkeypatch, phase):
    auto.say("before the kill"), auto.begin("cart")
    kill_the_hook(auto, monkeypatch, phase)
    assert unfinished(auto)
    auto.turn_back(1)
    assert "behind by 1 session" in complaints(auto)
    assert auto.turn_ends("cart") and not unfinished(auto) and not complaints(auto)
    new = auto.restored()
    assert said(new.path())[-1] == "before the kill" and new.path("cart").exists()


def test_the_advice_to_catch_up_works_after_a_kill(auto, monkeypatch):
    auto.say("before the kill")
    kill_the_hook(auto, monkeypatch, "staged")
    auto.turn_back(1)
    for command in re.findall(r"`ccs (.*?) --apply", auto.ccs("list").err):
        assert auto.ccs(*command.split(), "--apply").code == 0
    assert not complaints(auto) and said(auto.restored().path())[-1] == "before the kill"


@pytest.mark.parametrize("by", ["recover", "the hook"])
def test_an_update_that_is_killed_and_then_swept_is_restorable(auto, monkeypatch, by):
    auto.say("the last turn")
    kill_the_hook(auto, monkeypatch, "published")
    auto.path().unlink(), auto.begin("cart"), auto.turn_back(1)
    if by == "recover":
        auto.ccs("recover", "--apply")
    else:
        assert auto.turn_ends("cart")
    assert not unfinished(auto)
    auto.ccs.applied("restore", "login")
    assert said(auto.path())[-1] == "the last turn" and auto.ccs("backup", "--verify").code == 0


@pytest.mark.parametrize("damaged", [False, True])
def test_a_persons_unfinished_operation_stops_no_run_and_is_left_to_them(auto, damaged):
    auto.begin("cart")
    op_id = kill_after("staged", auto.home, api.plan_move, "cart", auto.project("notes"))
    log = auto.own / "ops" / op_id / "log.jsonl"
    if damaged:
        log.write_bytes(log.read_bytes().replace(b"cart", b"dart"))
    before = log.read_bytes()
    auto.say("one"), auto.turn_ends(), auto.say("two"), auto.turn_back(2 * DAY)
    assert auto.turn_ends() and not complaints(auto)
    assert unfinished(auto) == [op_id] and log.read_bytes() == before
    assert said(auto.restored().path())[2:] == ["one", "two"]
    assert op_id in auto.ccs.refused("move", "login", auto.project("notes"))


@pytest.mark.parametrize("by", ["a backup", "a turn of another session"])
def test_a_failure_is_told_until_it_is_made_good(ann, tmp_path, by):
    drive = tmp_path / "drive"
    ann.fill().ccs.applied("backup", drive, "--auto")
    assert not complaints(ann)
    drive.rename(tmp_path / "unplugged"), ann.say("more")
    assert not ann.turn_ends() and "drive does not exist" in complaints(ann)
    assert ann.ccs("doctor").code == 1 and LOGIN in (ann.own / "agent.log").read_text()
    (tmp_path / "unplugged").rename(drive), ann.begin("cart")
    assert ann.ccs.applied("backup") if by == "a backup" else ann.turn_ends("cart")
    assert not complaints(ann) and said(ann.restored(drive).path())[-1] == "more"


def test_a_backup_that_holds_the_session_too_has_not_caught_up(auto):
    auto.begin("cart")
    (link := auto.library / "ann" / made_up_id("cart")).symlink_to(auto.shop)
    assert not auto.turn_ends("cart") and auto.ccs("backup", "--apply").code == 3
    assert "has failed" in complaints(auto)
    link.unlink(), auto.ccs.applied("backup")
    assert not complaints(auto)


def test_a_hook_that_never_runs_is_noticed_unless_it_is_off(auto):
    auto.turn_back(5), auto.begin("in a turn", hours_ago=0.1)
    auto.begin("excluded", auto.project("secret"), hours_ago=2)
    auto.ccs("library", "exclude", auto.project("secret"), "--apply")
    auto.begin("no id", hours_ago=2).rename(auto.path().with_stem("notes"))
    assert not complaints(auto)
    auto.begin("missed", hours_ago=2)
    assert "behind by 1 session" in complaints(auto)
    auto.ccs.applied("library", "hook", "uninstall")
    assert not complaints(auto)
    auto.ccs.applied("backup", "--auto")
    assert not complaints(auto)


def test_a_python_that_is_gone_is_told_and_mended(auto):
    auto.settings.write_text(auto.settings.read_text().replace('"command": "', '"command": "x'))
    assert "is gone" in complaints(auto)
    auto.ccs.applied("backup", "--auto")
    assert not complaints(auto) and len(fields_of(auto.settings)["hooks"]["Stop"]) == 1


def test_hooks_that_are_turned_off_are_told_at_once(ann):
    ann.fill().put(ann.settings, '{"disableAllHooks": true}')
    assert "disableAllHooks" in " ".join(ann.ccs.applied("backup", "--auto")["warnings"])
    assert "disableAllHooks" in ann.ccs("list").err
    assert "disableAllHooks" in ann.findings()["backup_failing"]["fix"]


def test_a_session_that_ends_without_a_turn_is_no_failure(auto):
    auto.turn_ends("never spoke")
    assert not complaints(auto)


def test_once_a_day_a_run_backs_up_everything(auto):
    auto.begin("missed"), auto.type("more"), auto.turn_back(DAY - 1)
    auto.put(auto.memory(), "older than the backup", 2 * DAY)
    auto.put(auto.instructions, "Be brief.", 2 * DAY)
    assert auto.turn_ends() and len(auto.titles()) == 1
    auto.turn_back(2)
    assert auto.turn_ends() and len(auto.titles()) == 2 and typed(auto.restored())[-1] == "more"


def test_a_changed_memory_does_not_wait_a_day(auto):
    auto.turn_back(0.5), auto.put(auto.memory(), "And coffee.", hours_ago=0)
    assert auto.turn_ends() and auto.restored().memory().read_text() == "And coffee."


def test_a_daily_backup_that_is_killed_is_made_again(auto, monkeypatch):
    auto.begin("missed"), auto.turn_back(2 * DAY)
    kill_the_hook(auto, monkeypatch, "staged")
    auto.turn_back(1.5)
    assert complaints(auto)
    assert auto.turn_ends() and len(auto.titles()) == 2 and not complaints(auto)


def test_the_hook_of_someone_who_only_shares_makes_no_daily_backup(ann):
    ann.fill().begin("old", hours_ago=99 * DAY), ann.ccs.applied("library", "hook", "install")
    assert ann.turn_ends()
    ann.turn_back(2 * DAY)
    assert ann.turn_ends() and len(ann.titles()) == 1 and not ann.restored().memory().exists()


@pytest.mark.parametrize("event", ["", "[]", "{}", '{"session_id": "--help"}'])
def test_an_event_that_names_no_session_fails_no_turn(auto, event):
    [hook] = fields_of(auto.settings)["hooks"]["Stop"][0]["hooks"]
    done = subprocess.run(
        [hook["command"], *hook["args"]], input=event.encode(), capture_output=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.slow
def test_eight_sessions_that_end_at_once_are_all_published(auto, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    [hook] = fields_of(auto.settings)["hooks"]["SessionEnd"][0]["hooks"]
    ids = [auto.begin(f"talk {number}").stem for number in range(8)]
    command = [hook["command"], *hook["args"]]
    children = [subprocess.Popen(command, stdin=subprocess.PIPE) for _ in ids]
    for child, each in zip(children, ids, strict=True):
        child.stdin.write(json.dumps({"session_id": each}).encode())
        child.stdin.close()
    assert [child.wait() for child in children] == [0] * 8
    wait_until(lambda: len(auto.titles()) == 9, "all eight")
    wait_until(lambda: not list(auto.own.glob("queue/*")), "the queue to empty")
    assert not (auto.own / "agent.log").exists() and not complaints(auto)


COUNT_A_TURN = """
import sys
from ccs import api
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
assert api.publish_turn(api.Workspace(sys.argv[1]), sys.argv[2], sleep=lambda _: None)
print(sum(path.startswith(sys.argv[1]) for path in opened))
"""


def cost_of_a_turn(home):
    """How many files a turn opens, and how many bytes it writes."""

    def files():
        stats = {path: path.stat() for path in Path(home.home).rglob("*") if path.is_file()}
        return {(path, stat.st_ino): stat.st_size for path, stat in stats.items()}

    home.say("first"), home.turn_ends(), home.ccs("list"), home.say("second")
    before = files()
    result = run_child([sys.executable, "-c", COUNT_A_TURN, home.home, LOGIN])
    assert result.code == 0, result
    return int(result.out), sum(size - before.get(key, 0) for key, size in files().items())


def add_transcripts(home):
    for number in range(600):
        home.begin(f"talk {number}", home.project(f"project {number % 20}"))
        home.row(home.sidebar("work"), f"talk {number}", home.shop)


def add_operations(home):
    workspace = api.Workspace(home.home)
    for number in range(100):
        api.apply(workspace, api.plan_hook(workspace, install=bool(number % 2)))


def add_side_files(home):
    for number in range(600):
        home.put(f"{home.path().with_suffix('')}/tool-results/{number}.txt", f"result {number}")


@pytest.mark.slow
@pytest.mark.parametrize("add", [add_transcripts, add_operations, add_side_files])
def test_a_turn_costs_the_same_with_many(tmp_path, add):
    few, many = Home(tmp_path, "ann"), Home(tmp_path, "bob")
    for home in (few, many):
        home.begin(), home.ccs.applied("backup", "--auto")
    add(many)
    (opened, written), (opened_of_many, written_of_many) = map(cost_of_a_turn, (few, many))
    assert opened_of_many <= opened + 5 and written_of_many <= written + 500
