"""Every kind of operation, each declared as a `transitions` state machine.

A declaration names the effects that the operation may have, and the phases that follow its commit.
`stamped` appends lines to transcripts. `remembering` adds a phase that saves ccs's settings.
"""

from protocols.declaring import (
    adds,
    backs_up,
    creates,
    declare,
    edits,
    merges,
    places,
    relocates,
    remembering,
    renames,
    replaces,
    shares,
    takes_away,
    writes,
)
from protocols.phases import append, remember

_DECLARED = (
    declare("move", relocates, stamped=append),  # files sessions under another directory
    declare("sync", creates),  # adds rows to a sidebar
    declare("update", writes),  # a sync that also refreshes rows
    declare("repoint", replaces),  # makes a row open another transcript
    declare("new-row", creates),  # adds a row built from a transcript
    declare("retitle", renames, declare("retitle", replaces), stamped=append),  # names a session
    remembering(declare("repair", lambda effect: True, stamped=append)),  # mends doctor's findings
    declare("mirror", edits),  # adds, refreshes and removes rows and deletion markers
    declare("tidy", replaces),  # archives rows, or brings them back
    remembering(declare("share", shares, stamped=append)),  # publishes and imports sessions
    declare("backup", backs_up, remembered=remember),  # publishes, and may install the hook
    declare("merge", merges, remembered=remember),  # puts one pack in the place of many small ones
    remembering(declare("restore", adds, stamped=append)),  # gets sessions from the library
    remembering(declare("prune", takes_away)),  # removes copies contained in another machine's
    remembering(declare("exclude", takes_away)),  # withdraws copies contained in local files
    remembering(declare("library-move", places)),  # copies the library to another folder
    declare("hook", writes),  # adds the hook to Claude Code's settings, or takes it out
    declare("undo", lambda effect: True, stamped=append),  # reverses another operation
)
PROTOCOLS = {protocol.name: protocol for protocol in _DECLARED}
