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
            questions.setdefault(mention.value, []).extend((told, site, ("own", told)) for told in STATUSES)
            questions.setdefault((mention.value, "chosen"), []).append((True, site, ("plan", "chosen")))
        return questions

    def discloses(self, answers: Answers) -> Facts:
        unnamed = "forbidden" if answers.take(("nothing", "else")) else None
        facts = {item: told for item in self.items if (told := answers.take(item, unnamed))}
        if unnamed and set(facts.values()) == {unnamed}:
            answers.doubt()
        return facts

    def plan(self, answers: Answers) -> Plan | None:
        chosen = sum(1 << bit for bit, item in enumerate(self.items) if answers.take((item, "chosen")))
        return agreement(chosen) if chosen or answers.take(("nothing", "at all")) else None

    def at_odds(self, discloses: Facts, plan: Plan) -> bool:
        return any(discloses.get(item) == "required" and not plan.terms >> n & 1 for n, item in enumerate(self.items))
