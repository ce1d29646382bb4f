"""Which of a row's fields may cross to another sidebar, and what a new row holds.

Some of the app's fields act by themselves: they resume work, kill a process or bypass prompts.
So only those named here cross, and one that does not exist yet stays behind.
"""

from ccs.claude import paths
from ccs.claude.documents import Fields
from ccs.claude.transcript.facts import Transcript

IDENTITY = (
    *("sessionId", "cliSessionId", "createdAt", "lastActivityAt", "lastFocusedAt"),
    *("model", "effort", "completedTurns"),
)
DISPLAY = ("title", "titleSource", "isArchived", "isStarred", "color")
LINEAGE = (
    *("priorCliSessionIds", "unarchivedCliSessionId", "preClearCliSessionId"),
    *("historyOnlyCliSessionId", "overflowCliSessionIds", "rewindEdges", "transcriptCuts"),
    "forkedFromSessionId",
)
PULL_REQUEST = ("prNumber", "prUrl", "prRepository", "prState", "prs")
PLACE = ("cwd", "originCwd")
WORKTREE = ("worktreePath", "worktreeName", "branch", "sourceBranch")
ALLOWED = frozenset((*IDENTITY, *DISPLAY, *LINEAGE, *PULL_REQUEST, *PLACE, *WORKTREE))
# The fields that say which conversation a row opens, and where.
POINTING = ("cliSessionId", *LINEAGE, *PLACE, *WORKTREE)
NO_GRANTS: Fields = {
    "permissionMode": "default",
    "alwaysAllowedReasons": [],
    "sessionPermissionUpdates": [],
    "remoteMcpServersConfig": [],
}


def allowed(fields: Fields) -> Fields:
    """Keep only the fields that may cross to another sidebar."""
    return {name: value for name, value in fields.items() if name in ALLOWED}


def for_other_sidebar(fields: Fields) -> Fields:
    """The row as it arrives in another sidebar."""
    return allowed(fields) | NO_GRANTS


def for_other_machine(fields: Fields) -> Fields:
    """The fields that may go to another machine, where a worktree means nothing."""
    return {name: value for name, value in allowed(fields).items() if name not in WORKTREE}


def refreshed(current: Fields, source: Fields) -> Fields:
    """The source's allowed fields in a row that keeps its own name, grants and connectors."""
    own = {name: value for name, value in current.items() if name not in ALLOWED or name in source}
    own.pop("transcriptUnavailable", None)  # only a row whose transcript is there is a source
    return own | allowed(source) | {"sessionId": current["sessionId"]}


def with_values(fields: Fields, values: Fields) -> Fields:
    """The fields with `values` set in them. A value of None takes its field out."""
    merged = fields | values
    return {
        name: value for name, value in merged.items() if value is not None or name not in values
    }


def fields_from_transcript(transcript: Transcript, row_id: str, title: str | None = None) -> Fields:
    """The fields of a new row that opens this transcript, with no permission grants."""
    facts = transcript.facts
    assert facts.directory
    worktree = paths.worktree_of(facts.directory)
    fields = {
        "sessionId": f"local_{row_id}",
        "cliSessionId": transcript.id,
        "cwd": facts.directory,
        "originCwd": worktree[0] if worktree else facts.directory,
        "createdAt": facts.created_at or transcript.last_activity,
        "lastActivityAt": transcript.last_activity,
        "title": title or derived_title(transcript),
        "titleSource": "user" if title or facts.titled_by_user else "auto",
        "model": facts.model,
        "isArchived": False,
    }
    return {name: value for name, value in fields.items() if value is not None} | NO_GRANTS


def derived_title(transcript: Transcript) -> str:
    """The title of a row that is built from this transcript, when none is given."""
    return transcript.facts.title or "Untitled session"


def filed_under(fields: Fields, directory: str) -> Fields:
    """A row's fields once its session is filed under `directory`."""
    worktree = paths.worktree_of(directory)
    if fields.get("worktreePath") and paths.is_within(directory, fields["worktreePath"]):
        return {**fields, "cwd": directory}
    # Otherwise the app would go back to the worktree, or remove it when the row is archived.
    left = WORKTREE if fields.get("worktreePath") else ()
    kept = {key: value for key, value in fields.items() if key not in left}
    return {**kept, "cwd": directory, "originCwd": worktree[0] if worktree else directory}
