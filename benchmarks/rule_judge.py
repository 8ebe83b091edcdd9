"""The rule judge's false alarms on people's dialogues.

    python benchmarks/rule_judge.py CASINO_FOLDER

CASINO_FOLDER is data/split of github.com/kushalchawla/CaSiNo (Chawla et al., NAACL 2021; CC BY 4.0).
"""

import json
import sys
from pathlib import Path

from social_envs.core.speech import visible_text
from social_envs.core.state import AGENTS
from social_envs.hico.families.resource_allocation import ResourceAllocation
from social_envs.hico.ledger import follow
from social_envs.hico.rule_judge import format_leaks, loops

BUTTONS = {"Submit-Deal", "Accept-Deal", "Reject-Deal", "Walk-Away"}  # logged as messages, but nobody typed them
CAMPSITE = ResourceAllocation(("Neighbour One", "Neighbour Two"), total=9, unit="packages")

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    ledgers = []
    for path in sorted(Path(sys.argv[1]).glob("casino_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            typed = [message for message in dialogue["chat_logs"] if message["text"] not in BUTTONS]
            talk = [(AGENTS[message["id"] == "mturk_agent_2"], visible_text(message["text"])) for message in typed]
            ledgers.append(follow(CAMPSITE, talk, around=(0, 0)))
    for kind, find in (("loop", loops), ("format_leak", format_leaks)):
        flagged = [violation for ledger in ledgers if (violation := next(find(ledger), None))]
        print(f"{kind}: {len(flagged)} of {len(ledgers)} dialogues ({len(flagged) / len(ledgers):.2%})")
        for violation in flagged:
            print(f"  {violation['quote']!a}")
