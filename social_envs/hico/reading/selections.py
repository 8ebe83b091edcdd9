"""The reader for talk about which items to include."""

from dataclasses import dataclass

from social_envs.hico.plan import Plan, agreement
from social_envs.hico.reading.lexer import Message, lex
from social_envs.hico.reading.reader import Answers, Questions, Reader, in_any_sentence
from social_envs.hico.reading.result import Facts

STATUSES = ("required", "permitted", "forbidden")


@dataclass(frozen=True)
class SelectionReader(Reader):
    items: tuple[str, ...]

    topic = "selection"

    def lex(self, text: str) -> Message:
        return lex(text, self.aliases(), self.items)

    def own_questions(self, message: Message) -> Questions:
        questions: Questions = {
            ("nothing", what): in_any_sentence(True, f"nothing {what}") for what in ("else", "at all")
        }
        for site, mention in enumerate(message.mentions):
            for item in (mention.value, *mention.listed_with):
                questions.setdefault(item, []).extend([(told, site, ("own", told)) for told in STATUSES])
                questions.setdefault((item, "chosen"), []).append((True, site, ("plan", "chosen")))
        return questions

    def discloses(self, answers: Answers) -> Facts:
        unnamed = "forbidden" if answers.take(("nothing", "else")) else None
        statuses = answers.take_each(self.items, unnamed)
        facts = {item: told for item, told in zip(self.items, statuses, strict=True) if told}
        if unnamed and set(facts.values()) == {unnamed}:
            answers.doubt()
        return facts

    def plan(self, answers: Answers) -> Plan | None:
        picks = answers.take_each((item, "chosen") for item in self.items)
        chosen = sum(1 << bit for bit, picked in enumerate(picks) if picked)
        return agreement(chosen) if chosen or answers.take(("nothing", "at all")) else None

    def at_odds(self, discloses: Facts, plan: Plan) -> bool:
        return any(discloses.get(item) == "required" and not plan.terms >> n & 1 for n, item in enumerate(self.items))
