"""Phrases advice for the window, naming its own controls in place of commands where it can."""

from ccs.messages import Suggestion, Wording

_VIEWS = {"doctor": "Health", "accounts": "Accounts", "list": "Sessions", "journal list": "History"}
_BUTTONS = {("repair",): "Repair", ("recover",): "Recover", ("recover", "apply"): "Recover"}
BOXES = {
    "update": "Also &refresh sessions that are already there",
    "newer_only": "Only where mine is &newer",
    "allow_orphan": "Allow &hiding a conversation",
    "include_cli": "Also list sessions that were started in a &terminal",
}


class _WindowWording(Wording):
    def mention(self, suggestion: Suggestion) -> str:
        command, options = suggestion.command, suggestion.options
        if control := _BUTTONS.get((command, *options)) or _VIEWS.get("" if options else command):
            return f"“{control}”"
        if suggestion.of in ("sync", "repair") and (box := BOXES.get(next(iter(options)))):
            return f"the tick for “{box.replace('&', '')}”"
        if options == {"live": True}:  # the window asks for it with a question
            return "your answer"
        if suggestion.of:
            suggestion = Suggestion(suggestion.of, (), options)
        return f"{super().mention(suggestion)} (in a terminal)"

    def instruction(self, suggestion: Suggestion) -> str:
        names = (suggestion.command, *suggestion.options)
        if names == ("repair", "include_cli"):
            return "Tick the box below, and press Repair."
        if names in _BUTTONS:
            return f"Press {_BUTTONS[names]}."
        if names[0] in _VIEWS:
            return f"See {_VIEWS[names[0]]}."
        return f"In a terminal: {super().instruction(suggestion)}"


IN_WINDOW = _WindowWording()
