"""Made-up homes whose text does not repeat, so that compression gains what it would in life."""

import functools
import struct
import time
from operator import itemgetter
from random import Random

from tests.bench.machine import SETTLING_SECONDS, make_session, settle, transcript_path
from tests.bench.transcripts import WORDS, Conversation, compact

VOCABULARY_SIZE = 50_000
URNS, URN_SIZE = 8, 2**16
WORDS_PER_LINE = 12
BYTES_PER_LINE = 85
TURN_BYTES = 2_000
OPENING_BYTES = 150_000  # the prompts and tool listings that a transcript starts with


@functools.cache
def word_urns():
    """Lists of words as frequent as Zipf's law has them, so that two random bytes draw one."""
    random = Random(0)
    syllables = [a + b + c for a in "bcdfghklmnprstvw" for b in "aeiou" for c in ("", *"nrst")]
    words = dict.fromkeys(WORDS)
    while len(words) < VOCABULARY_SIZE:
        words[made_up_word(random, syllables, len(words))] = None
    weights = [1 / rank for rank in range(1, VOCABULARY_SIZE + 1)]
    return [random.choices(list(words), weights, k=URN_SIZE) for _ in range(URNS)]


def made_up_word(random, syllables, rank):
    """Common words are short, and some of the rarer ones are identifiers or paths."""
    first, second, third = random.choices(syllables, k=3)
    if rank < 1_000:
        return random.choice([first, first + second])
    plain = [first + second, first + second + third]
    code = [f"{first}_{second}{third}", f"{first}{second.title()}()", f"{first}/{second}.py"]
    return random.choice(plain * 3 + code)


class VariedConversation(Conversation):
    def __init__(self, random, session):
        super().__init__(random, session)
        self.urn = random.choice(word_urns())

    def text(self, size):
        """About `size` bytes in lines. Most end in a number, and a few in a hash."""
        lines = size // BYTES_PER_LINE + 1
        count = lines * WORDS_PER_LINE
        draws = struct.unpack(f"<{count}H", self.random.randbytes(2 * count))
        words = list(itemgetter(*draws)(self.urn))
        for end in range(WORDS_PER_LINE - 1, len(words), WORDS_PER_LINE):
            bits = self.random.getrandbits(32)
            words[end] += f" {bits:08x}\n" if bits % 8 == 0 else f" {bits % 1000}\n"
        return " ".join(words)

    def short_turn(self):
        """A prompt and its answer, of TURN_BYTES in all."""
        prompt = compact(self.user(self.text(150))) + b"\n"
        block = {"type": "text", "text": ""}
        answer = self.assistant(block)
        room = max(0, TURN_BYTES - len(prompt) - len(compact(answer)) - 1)
        words = self.text(2 * room).replace("\n", "").encode()
        block["text"] = words[:room].decode(errors="ignore")
        return prompt + compact(answer) + b"\n"


class Chat:
    """A session with no row, which can be continued. Its number decides its id and its text."""

    def __init__(self, home, number, size=0):
        """With no `size`, the transcript is one short turn."""
        random = Random(number)
        session = make_session(random, home, number)
        self.id = session.id
        self.path = transcript_path(home, session)
        self.conversation = VariedConversation(random, session)
        (home / ".claude" / "sessions").mkdir(exist_ok=True)
        with self.path.open("wb") as file:
            if size:
                self.conversation.write(file, size)
            else:
                file.write(self.conversation.short_turn())
        settle(self.path, session)

    def add_turn(self):
        with self.path.open("ab") as file:
            file.write(self.conversation.short_turn())

    def add_side_files(self, count):
        folder = self.path.with_suffix("") / "tool-results"
        folder.mkdir(parents=True)
        for number in range(count):
            path = folder / f"toolu_{number:024x}.txt"
            path.write_bytes(self.conversation.text(TURN_BYTES).encode())
            settle(path, self.conversation.session)


def varied_home(home, sessions, size):
    """Transcripts of about `size` bytes in all: many small ones and a few large."""
    random = Random(0)
    weights = [random.lognormvariate(0, 1) for _ in range(sessions)]
    unit = max(0, size - sessions * OPENING_BYTES) / sum(weights)
    chats = [Chat(home, n, OPENING_BYTES + round(unit * each)) for n, each in enumerate(weights)]
    time.sleep(SETTLING_SECONDS)
    return chats
