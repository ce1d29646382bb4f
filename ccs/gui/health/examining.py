"""All that Health reports: `doctor`'s findings, and what only a first look at the machine sees."""

from ccs import api
from ccs.gui.confirming import Progress

_ONLY_AT_A_GLANCE = ("library_unplugged", "only_in_backup", "in_other_accounts")


def examine(workspace: api.Workspace, progress: Progress) -> list[api.Diagnosis]:
    """Find what is wrong, problems first."""
    findings = api.diagnose(workspace, progress)
    progress("", 0, 0)
    glance = api.glance(workspace)
    concerns = {each.kind: each for each in glance.concerns}
    more = [(kind, concerns[kind]) for kind in _ONLY_AT_A_GLANCE if kind in concerns]
    if "library_unplugged" in concerns:  # there is a backup, only not within reach
        findings = [each for each in findings if each.kind != "no_backup"]
    if glance.expiring is None:  # whether the backup has them cannot be told
        findings = [each for each in findings if each.kind != "expiring_transcript"]
    if "no_backup" in concerns and glance.library and not glance.automatic:
        more += [("backup_by_hand", concerns["no_backup"])] * all(
            each.kind != "no_backup" for each in findings
        )
    return findings + [api.Diagnosis(kind, "note", each.message, each.fix) for kind, each in more]
