"""The window words every suggestion for itself, and names only controls that it has."""

import ast
import re

import pytest

from ccs.gui.advice import ADVICE, BOXES, SENTENCES
from ccs.gui.wording import IN_WINDOW
from ccs.messages import RECOVER, REPAIR, option, quoted, suggest
from tests.test_docs import CHECKOUT
from tests.test_layout import BELOW, OWN, nodes_of, strings_in

# Options that make no difference to which control does the job.
DETAILS = {
    "backup +yes",
    "library use +yes",
    "list +full",
    "mirror +to",
    "new-row +store",
    "new-row +title",
    "profiles add +name",
    "repoint +store",
    "resume +profile",
    "show +all",
    "sync +include_deleted",
    "sync +source",
    "sync +to",
}


def suggested():
    """Each call of `suggest` or `option` below the front ends: its place, command and options."""
    for path in (each for each in BELOW if not {"cli", "gui"} & set(each.parts[-3:])):
        for call in (node for node in nodes_of(path) if isinstance(node, ast.Call)):
            name, arguments = ast.unparse(call.func), call.args
            if name == "partial":
                name, arguments = ast.unparse(arguments[0]), arguments[1:]
            if name in ("suggest", "option"):
                names = [each.arg for each in call.keywords if each.arg not in (*OWN, "apply")]
                command = arguments[0].value if name == "suggest" else ""
                yield f"{path.name}:{call.lineno}", command, names


SUGGESTED = list(suggested())


def test_every_suggestion_has_a_wording():
    lacking = []
    for place, command, names in SUGGESTED:
        keys = {f"{command} +{name}".strip() for name in names} - DETAILS
        lacking += [(place, key) for key in keys or [command] if key not in ADVICE]

    assert len(SUGGESTED) > 100 and lacking == []


def test_no_suggestion_is_spelt_as_a_value_or_out_of_a_log():
    for place, command, names in SUGGESTED:
        options = dict.fromkeys(names, "X")
        words = "Run " + (suggest(command, **options) if command else option(**options)) + "."
        for said in (IN_WINDOW.text(words), IN_WINDOW.text(str(words))):
            assert not re.search("--|ccs |`|terminal", said), (place, said)


def test_each_control_that_advice_names_is_in_the_window():
    files = (path for path in CHECKOUT.glob("ccs/gui/**/*.py") if path.name != "advice.py")
    texts = [*BOXES.values(), *(text for path in files for text in strings_in(path))]
    controls = {text.replace("&", "").rstrip("…") for text in texts}
    named = set(re.findall("“(.*?)”", f"{ADVICE.values()} {SENTENCES.values()}"))

    assert len(named) > 20 and named - controls == set()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("It broke. Run " + RECOVER + " first.", "It broke. Use “Recover” in Health first."),
        (option(home=True) + " /a does not exist.", "The home folder /a does not exist."),
        ("None. Give " + option(older_than="DAYS") + " too. The end.", "None. The end."),
        ("Rolled back: no room. Run the command again.", "Rolled back: no room. Try again."),
        ("The old library stays in `/a/the library`.", "The old backup stays in “/a/the library”."),
        ("Then run `git worktree repair --force`.", "Then run “git worktree repair --force”."),
        ("One.\nThen run " + REPAIR + ".", "One.\nThen use “Repair all” in Health."),
    ],
)
def test_a_sentence_reads_the_same_from_a_plan_and_from_a_log(words, said):
    assert [IN_WINDOW.text(words), IN_WINDOW.text(str(words))] == [said, said]


@pytest.mark.parametrize(
    "text",
    [
        quoted("Add --force to it. Run the command again. Why?") + " is empty.",
        quoted("Fix the library") + " is in /home/a/my old library now.",
        "It is in /home/a/x`y`z.",
        "To carry on: claude --resume 1234.",
        "/home/a/-code--yes/x.jsonl is gone.",
    ],
)
def test_a_persons_words_and_other_programs_commands_stay(text):
    assert IN_WINDOW.text(text) == text
