"""Keeps apart the profiles that are backed up to one library, such as work and private."""

from ccs.claude.survey import Survey
from ccs.library.library import Library


def of_other_profiles(survey: Survey, library: Library, *, in_any_case: bool = False) -> set[str]:
    """The sessions that only other profiles have, if the library knows this profile at all."""
    profile = survey.locations.profile_name(survey.disk)
    others = {
        identifier
        for identifier, copies in library.by_session.items()
        # Format 1 does not say whose a copy is.
        if all(copy.packs and copy.record.profile != profile for copy in copies)
    }
    has_ours = any(copy.packs and copy.record.profile == profile for copy in library.all_copies)
    return others if has_ours or in_any_case else set()
