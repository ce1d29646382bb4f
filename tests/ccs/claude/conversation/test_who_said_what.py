"""What counts as a turn, whose it is, and what gives a session its title."""

import json

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.records import TALK, exchanges, findings, shown, texts


def title(ccs):
    return ccs("list", "--json").json[0]["title"]


def matches(ccs, text):
    return [m["role"] for each in ccs("search", text, "--json").json for m in each["matches"]]


def command(name, arguments=""):
    return (
        f"<command-message>{name[1:]}</command-message>\n<command-name>{name}</command-name>\n"
        f"<command-args>{arguments}</command-args>"
    )


def test_a_slash_command_is_a_title_and_a_turn_and_is_found(ccs, talk):
    talk.user(command("/review", "the walrus parser")).user("You review code", isMeta=True)
    talk.reply("It is fine").save()

    assert title(ccs) == "/review the walrus parser"
    assert shown(ccs) == [("user", "/review the walrus parser"), ("assistant", "It is fine")]
    assert matches(ccs, "walrus") == ["user"]


def test_a_setting_is_the_title_only_if_nothing_else_was_typed(ccs, talk):
    talk.user(command("/model", "opus")).save()
    assert title(ccs) == "/model opus"

    talk.user("<local-command-stdout>Set</local-command-stdout>").exchange(1).save()
    assert title(ccs) == "ask 1"
    assert texts(ccs) == ["/model opus", *exchanges(1)]


@pytest.mark.parametrize(
    "prompt", ["mind the walrus", [{"type": "text", "text": "mind the walrus"}]]
)
def test_a_message_typed_in_mid_turn_is_the_users_once(ccs, talk, prompt):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": prompt}
    talk.user("ask").note("queue-operation", operation="enqueue", content="mind the walrus")
    talk.record("attachment", "queued", attachment=queued).reply("answer").save()

    assert shown(ccs) == [("user", "ask"), ("user", "mind the walrus"), ("assistant", "answer")]
    assert matches(ccs, "walrus") == ["user"]


@pytest.mark.parametrize(
    "add",
    [
        lambda talk: talk.user("<task-notification>walrus</task-notification>"),
        lambda talk: talk.user('<teammate-message id="a">walrus</teammate-message>'),
        lambda talk: talk.user("<bash-stdout>walrus</bash-stdout><bash-stderr></bash-stderr>"),
        lambda talk: talk.user("Another Claude session sent a message:\nwalrus"),
        lambda talk: talk.user("Unknown skill: walrus"),
        lambda talk: talk.user("walrus", origin={"kind": "peer"}),
        lambda talk: talk.user("[Request interrupted by user for tool use]"),
        lambda talk: talk.reply("API Error: walrus", isApiErrorMessage=True),
        lambda talk: talk.record(
            "attachment",
            "queued",
            attachment={"type": "queued_command", "commandMode": "task", "prompt": "walrus"},
        ),
    ],
)
def test_what_claude_code_and_its_agents_write_is_nobodys(ccs, talk, add):
    add(talk.exchange(1)).exchange(2).save()

    assert texts(ccs) == exchanges(1, 2)
    assert matches(ccs, "walrus") == []


def test_a_tag_that_is_quoted_in_a_sentence_stays(ccs, talk):
    question = "Why is <system-reminder>walrus</system-reminder> in my log?"
    talk.user(f"{question}\n<system-reminder>Be brief</system-reminder>").save()

    assert texts(ccs) == [question]


def test_an_unmarked_summary_is_not_the_users(ccs, talk):
    talk.user("This session is being continued from a previous conversation. So far:").save()

    assert [role for role, _ in shown(ccs)] == ["summary"]


def test_messages_that_a_compaction_writes_again_count_once(ccs, talk):
    talk.exchange(1).exchange(2)
    again = talk.lines[-2:]
    talk.compaction("So far")
    talk.raw(json.loads(again[0]) | {"parentUuid": made_up_id("So far")}).raw(again[1])
    talk.exchange(3, after="answer 2").save()

    assert texts(ccs) == [*exchanges(1, 2), "So far", *exchanges(3)]
    assert matches(ccs, "ask 2") == ["user"]
    assert len(ccs("show", TALK, "--json").json["threads"]) == 1
    assert findings(ccs) == []


def test_a_subagents_records_in_the_main_file_are_its_own(ccs, talk):
    talk.user("Warm up", isSidechain=True).reply("Warm", after="Warm up", isSidechain=True)
    talk.exchange(1).save()

    assert title(ccs) == "ask 1"
    assert [role for role, _ in shown(ccs)] == ["subagent", "subagent", "user", "assistant"]
    assert matches(ccs, "warm up") == ["subagent"]
    assert findings(ccs) == []


def test_a_title_far_from_both_ends_is_the_title(ccs, talk):
    talk.user("ask").note("padding", text="").note("custom-title", customTitle="Walrus")
    talk.user("more").reply("b" * 100_000).note("ai-title", aiTitle="Letters")
    room = (128 << 10) - b"".join(talk.lines).index(b'"customTitle"')

    for shift in range(0, 40, 3):  # across the end of a block that is read
        talk.lines[1] = b'{"type":"padding","text":"%b","sessionId":"%b"}\n' % (
            b"a" * (room - shift),
            TALK.encode(),
        )
        talk.save()
        assert title(ccs) == "Walrus"


def test_the_first_format_is_read(ccs, talk):
    """Builds from 1.0 open a file with summaries, which may be of another session."""
    talk.raw({"type": "summary", "summary": "Other work", "leafUuid": made_up_id("elsewhere")})
    talk.user("ask", [{"type": "text", "text": "ask"}], version="1.0.3")
    talk.reply("answer", "answer", costUSD=0.01).save()

    assert (title(ccs), texts(ccs), findings(ccs)) == ("ask", ["ask", "answer"], [])


def test_a_field_of_an_odd_type_drops_no_turn(ccs, talk):
    talk.user("ask", isMeta="no", origin="typed").reply("answer", timestamp=7).save()

    assert texts(ccs) == ["ask", "answer"]


def test_a_row_with_a_bom_is_read_and_still_reported(ccs, machine):
    shop = machine.project("shop")
    machine.transcript("talk", shop)
    row = machine.row(machine.sidebar("work"), "talk", shop, title="Walrus", isArchived=True)
    machine.write(row, b"\xef\xbb\xbf" + machine.disk.read(row))

    [session] = ccs("list", "--json").json
    assert (session["title"], session["archived"]) == ("Walrus", True)
    assert "BOM" in ccs("doctor").out


def test_half_a_character_in_a_key_drops_no_turn(ccs, talk):
    talk.user("ask", **{"\ud83d": 1}).save()

    assert (title(ccs), texts(ccs)) == ("ask", ["ask"])
