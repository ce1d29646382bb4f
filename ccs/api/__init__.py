"""The public API, which the command line is built on.

Open a `Workspace`, ask for a plan, then `preview` or `apply` it:

    workspace = Workspace()
    outcome = apply(workspace, plan_move(workspace, "login bug", "~/code/app"))
"""

# mypy: implicit-reexport
from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from ccs.agent.install import (
        AgentChange,
        AgentStatus,
        agent_status,
        install_agent,
        propose_agent,
        uninstall_agent,
    )
    from ccs.agent.records import AgentOptions, AgentRun
    from ccs.agent.run import run_agent
    from ccs.core.applying import apply, preview
    from ccs.core.browser_helper import has_browser_helper, propose_trust, trust_signed_helper
    from ccs.core.guards import Obstacles, obstacles, trusts_signed_helper
    from ccs.core.outcomes import Change, Held, Outcome
    from ccs.core.plan import Plan
    from ccs.core.proposals import Proposal, propose
    from ccs.core.workspace import Workspace
    from ccs.doctor.checkup import diagnose, doctor, plan_repair
    from ccs.doctor.findings import Diagnosis, Finding
    from ccs.export.exporting import Export, export
    from ccs.export.passages import LeftOut
    from ccs.find.directories import known_directories, planned_directories
    from ccs.find.filters import Filters
    from ccs.find.listing import Listing, SessionSummary, list_sessions
    from ccs.find.overview import Overview, overview
    from ccs.find.search.finder import Finder, search
    from ccs.find.search.results import Match, SearchResult
    from ccs.find.show import RowSummary, SessionDetail, resume_command, session_detail
    from ccs.find.threads import Reading, Thread, Turn, reading, turns
    from ccs.find.traces.clues import FileGroup
    from ccs.find.traces.files import session_files
    from ccs.glance import Concern, Glance, glance
    from ccs.history.audit import AuditTrail, Event, OperationSummary, audit_trail, operations
    from ccs.history.recovery import Recovery, Verdict, propose_recovery, recover
    from ccs.history.undo import plan_undo
    from ccs.library.backup.automatic import publish_turn
    from ccs.library.backup.planner import BackupOptions, plan_backup
    from ccs.library.backup.restoring import RestoreOptions, plan_restore_backup
    from ccs.library.backup.state import BackupState, backup_state
    from ccs.library.backup.verifying import Damage, Verification, verify_backup
    from ccs.library.hook import plan_hook
    from ccs.library.importing.restore import plan_restore
    from ccs.library.keys import locked_keys, unlock
    from ccs.library.maintenance import include, plan_exclude, plan_library_move, plan_prune
    from ccs.library.overview import LibraryOverview, LibrarySession, library_overview
    from ccs.library.publishing.merging import merge_packs, plan_merge
    from ccs.library.settings import (
        name_machine,
        propose_library,
        propose_machine_name,
        use_library,
    )
    from ccs.library.share import ShareOptions, plan_share
    from ccs.messages.problems import Problem, Refusal
    from ccs.move.project import plan_project_move
    from ccs.move.session import plan_move, plan_moves
    from ccs.profiles import ProfileList, ProfileSummary, add_profile, profiles, remove_profile
    from ccs.resuming.candidates import Candidates, Need
    from ccs.resuming.launch import Launch
    from ccs.resuming.planner import ResumePlan, plan_resume
    from ccs.sidebars.accounts import Account, Dispute, SidebarSummary, accounts, identity_dispute
    from ccs.sidebars.mirror.planner import MirrorOptions, plan_mirror
    from ccs.sidebars.retitle import plan_retitle
    from ccs.sidebars.row_edits import plan_new_row, plan_repoint
    from ccs.sidebars.sync import SyncOptions, plan_copy, plan_sync
    from ccs.sidebars.tidy import TidyOptions, plan_archive, plan_tidy
    from ccs.status import LibraryStatus, SidebarStatus, Status, status
else:
    load_on_first_use(globals())
