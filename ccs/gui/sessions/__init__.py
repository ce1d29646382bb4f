"""The Sessions view: the list, its search, the conversation, and what can be done to a session."""

from ccs.gui.sessions.view import SessionsPage

__all__ = ["SessionsPage"]
