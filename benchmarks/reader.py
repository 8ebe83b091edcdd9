"""The reader on the labelled messages that it was neither trained nor tuned on.

python benchmarks/reader.py [FILE]
"""

import sys
import time
from pathlib import Path

from social_envs.hico.labelled_messages import accuracy, load_messages, meaning_of

HELD_OUT = Path(__file__).parents[1] / "data" / "messages" / "held_out.jsonl"

if __name__ == "__main__":
    messages = load_messages(Path(sys.argv[1]) if sys.argv[1:] else HELD_OUT)
    messages[0].reader.read("Hello.")  # loads the weights
    start = time.process_time()
    pairs = [(message.reader.read(message.text), message.meaning) for message in messages]
    milliseconds = 1000 * (time.process_time() - start) / len(messages)

    for topic in dict.fromkeys(message.reader.topic for message in messages):
        print(
            f"{topic:10} {accuracy(pair for m, pair in zip(messages, pairs, strict=True) if m.reader.topic == topic)}"
        )
    print(f"{'all':10} {accuracy(pairs)}")
    parts = [
        read == true
        for reading, meaning in pairs
        if reading.unsure
        for read, true in zip(meaning_of(reading), meaning, strict=True)
        if read
    ]
    print(f"Of the doubtful messages it still claims {len(parts)} parts, and {sum(parts)} of those are right.")
    print(f"{milliseconds:.2f} ms a message")
