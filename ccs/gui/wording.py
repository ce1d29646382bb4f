"""Words advice for the window: it names the window's controls, and never a command or a flag."""

import re
from collections.abc import Iterable, Iterator

from msgspec import structs

from ccs import api
from ccs.gui.advice import ADVICE, DROPPED, PHRASES, PLACE, SENTENCES, Instead
from ccs.gui.spelt_advice import parts_of
from ccs.messages import Suggestion, Text, Wording, Words

_SENTENCE = re.compile(r"(?:“[^”]*”|`[^`]*`|[^\n])+?(?:\.(?= )|$) *|\n", re.MULTILINE)
_QUOTED = re.compile(r"(“[^”]*”)")
_TICKED = re.compile(r"“[^”]*”|(?<![^\s(])`([^`”]+)`(?![^\s.,:;)])")
# Where a path ends cannot be told, so all that follows its first slash is passed over.
_LIBRARY = re.compile(
    r"“[^”]*”|[/\\].*|\b((?:[Tt]he|[Tt]his|a|old|earlier|plain|encrypted) )library(?![\w/\\-])",
    re.DOTALL,
)
_SECTIONS: dict[str | None, str] = {
    "Library": "Backup",
    "From the old library": "From the old backup",
}
_VERBS = {"Run": "Use", "run": "use", "running": "using", "adding": "using"}
_VERB = re.compile(rf"\b({'|'.join(_VERBS)})(?= {PLACE})")


def suggestions_in(words: Words) -> list[Suggestion]:
    """The commands and options that these words suggest, in order."""
    parts = words.parts if isinstance(words, Text) else ()
    return [part for part in parts if isinstance(part, Suggestion)]


def advice_for(suggestion: Suggestion) -> str | Instead:
    """The control that does what is suggested, or what to say for want of one."""
    command = suggestion.command or suggestion.of
    given = [name for name, value in suggestion.options.items() if value]
    keys = {f"{command} +{name}" for name in given}
    keys |= {command} if suggestion.command else {f"+{name}" for name in given}
    return next((advice for key, advice in ADVICE.items() if key in keys), DROPPED)


class _WindowWording(Wording):
    def text(self, words: Words) -> str:
        """The words for the window. Those that were worded for the command line are reworded."""
        parts = list(_parts(words))
        advice = iter([advice_for(part) for part in parts if isinstance(part, Suggestion)])
        whole = "".join(p.replace(PLACE, "") if isinstance(p, str) else PLACE for p in parts)
        said = [
            _reworded(sentence, [next(advice) for _ in range(sentence.count(PLACE))])
            for sentence in _SENTENCE.findall(whole)
        ]
        return plainly("".join(said).rstrip(" "))

    def mention(self, suggestion: Suggestion) -> str:
        return self.text(Text((suggestion,)))

    def instruction(self, suggestion: Suggestion) -> str:
        return self.text("Use " + Text((suggestion,)) + ".")


def plainly(text: str) -> str:
    """The text with quotes for backticks, and "backup" for "library" outside titles and paths."""
    text = _TICKED.sub(lambda found: f"“{found[1]}”" if found[1] else found[0], text)
    return _LIBRARY.sub(lambda found: f"{found[1]}backup" if found[1] else found[0], text)


def _parts(words: Words) -> Iterator[str | Suggestion]:
    for part in words.parts if isinstance(words, Text) else (words,):
        yield from parts_of(part) if isinstance(part, str) else (part,)


def _reworded(sentence: str, advice: list[str | Instead]) -> str:
    whole = [said for start, said in SENTENCES.items() if sentence.startswith(start)]
    if whole := whole + [each.sentence for each in advice if isinstance(each, Instead)]:
        return whole[0] and whole[0] + " " * sentence.endswith(" ")
    controls = map(str, advice)
    pieces = _QUOTED.split(sentence)  # every other one is a person's own words
    for number, piece in enumerate(pieces):
        piece = re.sub(PLACE, lambda _: next(controls), _VERB.sub(lambda m: _VERBS[m[0]], piece))
        for phrase, better in PHRASES.items() if number % 2 == 0 else ():
            piece = piece.replace(phrase, better)
        pieces[number] = piece
    said = "".join(pieces)
    return said[:1].upper() + said[1:] if sentence.startswith(PLACE) else said


IN_WINDOW = _WindowWording()


def in_window(outcome: api.Outcome) -> api.Outcome:
    """The outcome, with the parts that came worded for the command line worded for the window."""

    def reworded(texts: Iterable[str]) -> list[str]:
        return list(filter(None, map(IN_WINDOW.text, texts)))

    return structs.replace(
        outcome,
        changes=[
            structs.replace(
                each,
                detail=each.detail and plainly(each.detail),
                section=_SECTIONS.get(each.section, each.section),
            )
            for each in outcome.changes
        ],
        context=reworded(outcome.context),
        notes=reworded(outcome.notes),
        warnings=reworded(outcome.warnings),
        held=[api.Held(each.subject, IN_WINDOW.text(each.why)) for each in outcome.held],
    )
