"""Describes the sidebars, and whose they are."""

from msgspec import Struct

from ccs.claude import accounts_named
from ccs.core import Workspace
from ccs.sidebars.signed_in import describe_identity, is_never_shown


class Account(Struct):
    """One sidebar."""

    name: str
    account: str
    org: str
    path: str
    rows: int
    email: str | None
    email_remembered: bool
    named_by: list[str]  # the identity files that say its account is signed in
    unwritable: str | None


def accounts(workspace: Workspace) -> list[Account]:
    survey = workspace.survey()
    return [
        Account(
            sidebar.name,
            sidebar.account,
            sidebar.org,
            sidebar.path,
            len(sidebar.rows),
            email.address if email else None,
            bool(email and email.remembered),
            [
                identity.path
                for identity in survey.identities
                if identity.account == sidebar.account
                and identity.org in (None, sidebar.org)
                and not sidebar.data_dir.vacated
            ],
            sidebar.unwritable,
        )
        for sidebar in survey.all_sidebars
        for email in [survey.emails.get(sidebar.account)]
    ]


class Dispute(Struct):
    """The identity files disagree on who is signed in."""

    said: list[str]
    choices: list[str]  # paths of sidebars, each a valid `live`


def identity_dispute(workspace: Workspace) -> Dispute | None:
    survey = workspace.survey()
    named = accounts_named(survey.identities)
    if len(named) < 2:
        return None
    return Dispute(
        [describe_identity(survey, identity) for identity in survey.identities],
        [s.path for s in survey.sidebars if s.account in named and not is_never_shown(survey, s)],
    )


class SidebarSummary(Struct):
    name: str  # as in `SessionSummary.sidebars`
    label: str  # its email, if that is known and tells it from the others
    path: str
    rows: int
    signed_in: bool  # by any identity file
    unwritable: str | None
