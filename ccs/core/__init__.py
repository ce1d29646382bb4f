"""What every feature uses: the workspace, plans, guards, and the one way to apply a plan."""

from typing import TYPE_CHECKING

from journal.exports import load_on_first_use

if TYPE_CHECKING:
    from ccs.core.applying import abandoning, add_result, apply, damaged_log, guard_for
    from ccs.core.background_log import log_path, write_log
    from ccs.core.fields import ABSENT, differences, reverted
    from ccs.core.guards import objection, require_idle, survey_to_change
    from ccs.core.joining import TURNS_STAY, add_turns, join_halves
    from ccs.core.locking import changing_settings, exclusive
    from ccs.core.naming_sessions import (
        choose_row,
        choose_session,
        matching,
        matching_rows,
        sessions_by_id,
    )
    from ccs.core.naming_sidebars import (
        choose_sidebar,
        choose_source,
        describe_sidebar,
        matching_sidebars,
    )
    from ccs.core.outcomes import Change, Held, Outcome, change_of, changes_of, held_from, held_in
    from ccs.core.plan import (
        APP_CLOSED,
        IDLE,
        NO_CLI,
        SIGNED_IN,
        About,
        Plan,
        TranscriptMove,
        about_of,
    )
    from ccs.core.proposals import STALE, Proposal, propose_setting
    from ccs.core.undoable import can_undo, next_to_undo, undone, why_it_stays
    from ccs.core.workspace import DEMO_MARK, Workspace
else:
    load_on_first_use(globals())
