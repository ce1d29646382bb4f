"""Reads Claude's files and processes into typed values. Nothing here writes to them."""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from ccs.claude.belongings import Belonging, Place, belonging_at, folders_in
    from ccs.claude.desktop.rows import Row, RowFacts, as_utf8, read_row_facts, row_id_of
    from ccs.claude.desktop.sidebars import UUID, Sidebar
    from ccs.claude.desktop.worktrees import lease_holder, registry_path
    from ccs.claude.documents import Document, Fields, read_document
    from ccs.claude.identity import Identity, accounts_named, read_identities
    from ccs.claude.locations import Locations, System, expand_home, locate, this_system
    from ccs.claude.profile import DEFAULT_RETENTION_DAYS, WARNING_DAYS
    from ccs.claude.running.open_sessions import LiveSessions, live_sessions
    from ccs.claude.running.processes import Process, ProcessListError, read_processes, running_app
    from ccs.claude.running.signatures import is_genuine_helper
    from ccs.claude.sessions import Session, same_sessions
    from ccs.claude.survey import Survey
    from ccs.claude.transcript.continuation import continuation, hidden_leaf
    from ccs.claude.transcript.facts import (
        DESKTOP,
        Transcript,
        TranscriptFacts,
        epoch_ms,
        read_transcript_facts,
        worktree_state,
    )
    from ccs.claude.transcript.folder_names import (
        folder_name,
        real_directory,
        same_but_for_the_rule,
    )
    from ccs.claude.transcript.lines import OVERSIZED, blocks, decode_line, line_around, lines_with
    from ccs.claude.transcript.messages import Message, message_ids, prose_turns
    from ccs.claude.transcript.outline import Outline, Relation, message_lines
    from ccs.claude.transcript.projects import TreeItem
    from ccs.claude.transcript.stamps import (
        filing_stamps,
        leaf_stamp,
        relocation_stamp,
        worktree_stamp,
    )
else:
    load_on_first_use(globals())
