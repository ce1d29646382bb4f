"""Conversations that a resume would cut short, or could not open."""

from collections.abc import Iterator

from ccs.claude.conversation.health import Health, remembered_health
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.doctor.findings import Checkup, Diagnosis, Mending
from ccs.messages import REPAIR, HoldBack, Words, cannot_read, short, suggest
from ccs.messages.damage import what_a_mend_does, what_is_at_stake
from journal import Progress, Stat, quiet


def health_of_all(survey: Survey, progress: Progress = quiet) -> dict[str, Health | OSError]:
    """How a resume of each transcript would fare, by its path."""

    def judge(path: str, stat: Stat) -> Health:
        from ccs.claude.conversation.index import Index  # a warm run needs no reader

        return Index(survey.disk, survey.locations.own).health(path, stat)

    projects = survey.changeable.projects
    copies = [copy for copy in projects.copies if copy.path not in projects.unreadable]
    return remembered_health(survey.disk, survey.locations.own, copies, judge, progress)


def check(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find transcripts of which a resume would leave out turns through damage, or would fail."""
    for session in checkup.survey.changeable.sessions:
        for copy in session.copies:
            health = checkup.health.get(copy.path)
            if isinstance(health, OSError):
                message, step = f"{cannot_read(copy.path, health)}.", "Make it readable."
                yield Diagnosis("unreadable", "problem", message, step, copy.path, session.id)
            elif health and health.at_stake:
                yield _broken(session, copy, health)
            elif health and health.fails and not copy.facts.warning:
                yield from _empty(checkup, session, copy, health)
            elif health and health.lacks_summary:
                yield _without_summary(session, copy)


def _without_summary(session: Session, copy: Transcript) -> Diagnosis:
    message = f"{session.label}: the summary of its last compaction is lost."
    step = "To have the earlier turns, run " + suggest("export", short(session.id)) + "."
    return Diagnosis("lost_summary", "note", message, step, copy.path, session.id)


def _broken(session: Session, copy: Transcript, health: Health) -> Diagnosis:
    stake = what_is_at_stake(health.at_stake, health.turns, health.causes, fails=health.fails)
    fix: Words = REPAIR
    if not health.can_be_mended:
        fix = "No mend is known. Read it with " + suggest("show", short(session.id), all=True) + "."
    message = f"{session.label}: {stake}."
    return Diagnosis(
        "broken_thread", "problem", message, fix, copy.path, session.id, turns=health.at_stake
    )


def _empty(
    checkup: Checkup, session: Session, copy: Transcript, health: Health
) -> Iterator[Diagnosis]:
    message = f"{session.label} cannot be resumed: its transcript has no message left."
    if checkup.library and session.id in checkup.library.by_session:
        fix = suggest("restore", short(session.id), apply=True)
        message += " The library has a copy."
        yield Diagnosis("empty_transcript", "problem", message, fix, copy.path, session.id)
    # Claude Code leaves empty files of its own, for sessions in which nothing was said.
    elif session.rows or health.has_remains:
        step = "Restore the transcript from a backup."
        yield Diagnosis("empty_transcript", "note", message, step, copy.path, session.id)


def mend(mending: Mending) -> None:
    """Append to each broken transcript what makes its thread whole."""
    plan = mending.plan
    changing = {
        path
        for group in plan.groups
        for effect in group.effects
        for path in (effect.path, getattr(effect, "source", None))
    }
    for session in mending.survey.changeable.sessions:
        for copy in session.copies:
            health = mending.checkup.health.get(copy.path)
            if isinstance(health, Health) and health.at_stake:
                with plan.holding(session.label, "its thread is broken, but "):
                    if copy.path in changing:
                        step = "Afterwards, run " + REPAIR + " again."
                        raise HoldBack("conflict", "its file is put right first.", step)
                    _mend_one(mending, session, copy)


def _mend_one(mending: Mending, session: Session, copy: Transcript) -> None:
    from ccs.core.mending import MEND_STAYS, Mender

    try:
        mender = Mender(mending.survey, copy)
        if at_stake := mender.tree.at_stake:
            effect = mender.effect(mending.plan, mender.tree.intended)
            detail = what_a_mend_does(len(at_stake))
            mending.plan.add(
                session.label, [effect], session_id=copy.id, detail=detail, stays=MEND_STAYS
            )
            mending.plan.note("Undo leaves a mended thread as it is: it only gains lines.")
    except OSError as error:
        raise HoldBack("unreadable", cannot_read(copy.path, error)) from None
