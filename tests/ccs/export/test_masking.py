"""The keys and tokens that an export masks."""

import pytest

from tests.ccs.export.export_support import KEY, TALK, TOKEN
from tests.support.cli import run_child

BODY = "Qw3r" * 10
PEM = "-----BEGIN RSA " + "PRIVATE KEY-----"
LINES = [PEM, BODY + "A" * 24, BODY + "B" * 24, "Qw3rTail==", "-----END RSA " + "PRIVATE KEY-----"]
# Each is cut where a scanner would know it.
STARTS = [
    ("sk-", "ant-oat01-"),
    ("sk-", "proj-"),
    ("gh", "o_"),
    ("github", "_pat_"),
    ("gl", "pat-"),
    ("AI", "za"),
    ("GOC", "SPX-"),
    ("ya", "29."),
    ("h", "f_"),
    ("np", "m_"),
    ("pypi", "-AgE"),
    ("S", "G." + "a" * 22 + "."),
    ("xo", "xb-1234-"),
    ("https://hooks.sl", "ack.com/services/T0/B0/"),
    ("sk_", "live_"),
    ("ey", "JhbGciOiJIUzI1NiJ9.ey" + "JzdWIiOiIxIn0."),
    ("Authorization: Bea", "rer "),
    ("Authorization: Ba", "sic "),
    ("aws_secret_access", "_key = "),
    ('"pass', 'word": "'),
    ("MY_API", "_KEY="),
    ("Client", "Secret: "),
    ("AUTH_TO", "KEN="),
    ("line\\nsk", "-"),
]
SECRETS = [first + second + BODY for first, second in STARTS] + [
    "AK" + "IA" + "QW3R" * 4,
    "AGE-SECRET" + "-KEY-1" + "QW3R" * 14,
    "postgres://me:" + "Qw3r!pw" + "@db.example/shop",
    "postgres://me:" + "p4ss@Qw3r" + "@db.example/shop",
    "SECRET" + '_KEY="django-insecure-a1!b@c#d(e)f.Qw3r"',
    "DB_PASS" + "WORD=Tr0ub4dor&3horse!Qw3r",
    "DB_PA" + "SS=" + BODY,
    "**API" + f"_KEY**: `{BODY}`",
    "curl -s -u admin:" + "Qw3r99",
    "\n".join(LINES),
    "\\n".join(LINES),
    "\n".join(f"{number:6}\t{line}" for number, line in enumerate(LINES)),
    "\n".join(LINES[:3]),
    "gh" + "p_\x1b[1m" + BODY,
]
INNOCENT = [
    "a task-management-system-for-2-people and class sk-circle-fade-dot-animation",
    "commit 0123456789abcdef0123456789abcdef01234567 of " + TALK,
    "token = read_token_from_s3_bucket(path); password = os.environ['DB_PASSWORD_2']",
    "https://example.com:8080/@me and postgres://me:${PASSWORD}@db",
    f"It starts with {PEM}, and this sentence stays.",
]


@pytest.mark.parametrize("secret", SECRETS, ids=range(len(SECRETS)))
def test_a_well_known_shape_is_masked(ccs, talk, secret):
    talk.user("Hi")
    talk.claude(f"Before {secret} after")

    done = ccs("export", TALK, "--json").json

    assert "qw3r" not in done["text"].lower() and done["masked"] == 1
    assert "Before " in done["text"] and " after" in done["text"]


def test_what_only_resembles_one_stays(ccs, talk):
    talk.user(text := "\n".join(INNOCENT))

    done = ccs("export", TALK, "--json").json

    assert text in done["text"] and done["masked"] == 0


@pytest.mark.parametrize("name", ["talk.md", "talk.html"])
def test_the_title_and_tool_traffic_are_masked_too(ccs, talk, tmp_path, name):
    talk.user(f"Use {KEY}")
    talk.use("Bash", {"command": "x" * 105 + f" {TOKEN}"}, f"KEY={KEY}")
    talk.use("Edit", {"old_string": KEY, "new_string": "\n".join(LINES)})
    talk.use("Fetch", {"headers": [{"x": f"a\n{TOKEN}"}]}, [{"type": "text", "text": TOKEN}])

    masked = ccs("export", TALK, "--tools", "-o", tmp_path / name)
    kept = ccs("export", TALK, "--tools", "--keep-secrets")

    text = (tmp_path / name).read_text(encoding="utf-8")
    assert not any(part in text + masked.out for part in ("aB3x", "Zy7w", "Qw3r"))
    assert all("Masked 3 secrets" in each and "can miss" in each for each in (text, masked.out))
    assert f"# Use {KEY}" in kept.out and TOKEN in kept.out and "not masked" in kept.err


@pytest.mark.slow
def test_no_text_makes_masking_hang(ccs, talk):
    """In quadratic time, any of these would outlast the child's timeout."""
    talk.user("Hi")
    starts = [
        "eyJ",
        "-eyJ",
        "sk-",
        "://a:",
        "token=",
        "secret_",
        "Bearer ",
        "curl ",
        "pass='",
        "SG.",
        "AKIA",
        PEM,
    ]
    starts += ["token=1"]
    for start in (*starts, PEM + "A" * 39 + " ", "a", " ", "`", "\x1b[", "glpat-a."):
        talk.use("Bash", {}, start * (1_000_000 // len(start)) + "1(")

    assert run_child(ccs.command("export", TALK, "--tools")).code == 0
