"""What ccs tells people: refusals, holds and advice as values, and the words for things."""

from ccs.messages.problems import HoldBack, Refusal
from ccs.messages.words import DAY_MS, NO_SIDEBAR, argument, count, quoted, short, why
