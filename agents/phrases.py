"""What scripted players say that is the same in every family."""

GREETINGS = ("Hello {}.", "Hi {}.", "Good to see you, {}.", "Hello there, {}.")
LEAD_INS = ("", "Well. ", "Let me see. ", "Hmm. ")
INVITATIONS = (
    "What do you propose?",
    "What would you suggest?",
    "Which plan would you put forward?",
    "What is your proposal?",
)
NOT_UNDERSTOOD = (
    "I didn't follow that. Could you put it more simply?",
    "I'm not sure what you meant. Could you say it again, in one short sentence?",
    "That wasn't clear to me. Would you rephrase it?",
    "I didn't catch a question or a plan there. Could you try again?",
)
NOTHING_TO_ACCEPT = ("There is no plan on the table yet. What do you propose?", "No offer is open. What is yours?")
HALF_A_PLAN = (
    "That is only part of a plan. Could you spell it out, with {}?",
    "Could you give me the whole plan, with {}?",
)
ANY_CHANGE = (
    "If that changes our plan, please give me the whole new one.",
    "If our plan must change, please restate it.",
)
NO_DEAL = (
    "Our conditions can't both be met, so there is no deal.",
    "Nothing works for both of us. We have to decline.",
    "There is no way to satisfy us both, so let's call it off.",
)
NO_DEAL_ACCEPTED = ("Understood, no deal then.", "Then we call it off.", "A pity, but there is no deal then.")
FAREWELLS = ("Thank you.", "Thanks, goodbye.", "Thanks for your time.", "Many thanks.")
