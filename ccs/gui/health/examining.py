"""All that Health reports: `doctor`'s findings, and what only a first look at the machine sees."""

from msgspec import structs

from ccs import api
from ccs.gui.confirming import Progress
from ccs.messages import Suggestion, Text, suggest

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
    findings = [_in_view_of(glance, each) for each in findings]
    return findings + [api.Diagnosis(kind, "note", each.message, each.fix) for kind, each in more]


def _in_view_of(glance: api.Glance, finding: api.Diagnosis) -> api.Diagnosis:
    if finding.kind == "directory_gone":
        missed = (each.paths[0] for each in glance.concerns if each.kind == finding.kind)
        return structs.replace(finding, severity="problem") if finding.path in missed else finding
    if finding.kind == "expiring_transcript" and glance.automatic and isinstance(finding.fix, Text):
        [now] = suggest("backup", yes=True).parts
        parts = (now if isinstance(part, Suggestion) else part for part in finding.fix.parts)
        return structs.replace(finding, fix=Text(tuple(parts)))
    return finding
