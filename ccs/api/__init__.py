"""The public API, which the command line is built on.

Open a `Workspace`, ask for a plan, then `preview` or `apply` it:

    workspace = Workspace()
    outcome = apply(workspace, plan_move(workspace, "login bug", "~/code/app"))
"""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from ccs.agent.install import (
        AgentChange as AgentChange,
        AgentStatus as AgentStatus,
        agent_status as agent_status,
        install_agent as install_agent,
        propose_agent as propose_agent,
        uninstall_agent as uninstall_agent,
    )
    from ccs.agent.log import AgentOptions as AgentOptions, AgentRun as AgentRun
    from ccs.agent.run import run_agent as run_agent
    from ccs.core.applying import apply as apply, preview as preview
    from ccs.core.browser_helper import (
        has_browser_helper as has_browser_helper,
        propose_trust as propose_trust,
        trust_signed_helper as trust_signed_helper,
    )
    from ccs.core.guards import (
        Obstacles as Obstacles,
        obstacles as obstacles,
        trusts_signed_helper as trusts_signed_helper,
    )
    from ccs.core.outcomes import Change as Change, Held as Held, Outcome as Outcome
    from ccs.core.plan import Plan as Plan
    from ccs.core.proposals import Proposal as Proposal, propose as propose
    from ccs.core.workspace import Workspace as Workspace
    from ccs.doctor.checkup import (
        diagnose as diagnose,
        doctor as doctor,
        plan_repair as plan_repair,
    )
    from ccs.doctor.findings import Diagnosis as Diagnosis, Finding as Finding
    from ccs.find.directories import (
        known_directories as known_directories,
        planned_directories as planned_directories,
    )
    from ccs.find.listing import (
        Listing as Listing,
        SessionSummary as SessionSummary,
        list_sessions as list_sessions,
    )
    from ccs.find.overview import Overview as Overview, overview as overview
    from ccs.find.search import Match as Match, SearchResult as SearchResult, search as search
    from ccs.find.show import (
        SessionDetail as SessionDetail,
        Turn as Turn,
        resume_command as resume_command,
        session_detail as session_detail,
        turns as turns,
    )
    from ccs.history.audit import (
        AuditTrail as AuditTrail,
        OperationSummary as OperationSummary,
        audit_trail as audit_trail,
        operations as operations,
    )
    from ccs.history.recovery import (
        Recovery as Recovery,
        propose_recovery as propose_recovery,
        recover as recover,
    )
    from ccs.history.undo import plan_undo as plan_undo
    from ccs.library.hook import plan_hook as plan_hook, publish_turn as publish_turn
    from ccs.library.importing.restore import plan_restore as plan_restore
    from ccs.library.overview import (
        LibraryOverview as LibraryOverview,
        library_overview as library_overview,
    )
    from ccs.library.pruning import (
        include as include,
        plan_exclude as plan_exclude,
        plan_prune as plan_prune,
    )
    from ccs.library.relocating import plan_library_move as plan_library_move
    from ccs.library.settings import (
        name_machine as name_machine,
        propose_library as propose_library,
        propose_machine_name as propose_machine_name,
        use_library as use_library,
    )
    from ccs.library.share import ShareOptions as ShareOptions, plan_share as plan_share
    from ccs.messages.problems import Problem as Problem, Refusal as Refusal
    from ccs.move.project import plan_project_move as plan_project_move
    from ccs.move.session import plan_move as plan_move
    from ccs.sidebars.accounts import (
        Account as Account,
        Dispute as Dispute,
        SidebarSummary as SidebarSummary,
        accounts as accounts,
        identity_dispute as identity_dispute,
    )
    from ccs.sidebars.mirror.planner import (
        MirrorOptions as MirrorOptions,
        plan_mirror as plan_mirror,
    )
    from ccs.sidebars.row_edits import (
        plan_new_row as plan_new_row,
        plan_repoint as plan_repoint,
        plan_retitle as plan_retitle,
    )
    from ccs.sidebars.sync import (
        SyncOptions as SyncOptions,
        plan_copy as plan_copy,
        plan_sync as plan_sync,
    )
    from ccs.sidebars.tidy import (
        TidyOptions as TidyOptions,
        plan_archive as plan_archive,
        plan_tidy as plan_tidy,
    )
    from ccs.status import SidebarStatus as SidebarStatus, Status as Status, status as status
else:
    load_on_first_use(globals())
