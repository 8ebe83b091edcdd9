"""Words that play the same part in a talk, so that what the model learns of one carries over to the others."""

_CLASSES = {
    "I": "i me my mine myself speaker",
    "YOU": "you your yours yourself listener",
    "WE": "we our ours us ourselves lets",
    "BOTH": "both overlap overlaps overlapping common shared mutual mutually intersection intersect combined together "
    "each apiece ranges either neither",
    "NOT": "not no never none nothing nor without hardly nope nah",
    "ABOVE": "more above over beyond exceed exceeds exceeding higher greater larger bigger longer past later after > +",
    "BELOW": "less fewer below under lower smaller shorter short earlier before beneath <",
    "LOWEST": "least minimum min floor lowest fewest smallest earliest bottom low shortest baseline",
    "HIGHEST": "most maximum max ceiling cap capped caps highest largest latest upper top tops limit limited up "
    "capacity threshold deadline longest high maxes",
    "NEED": "need needs needed require requires required must essential essentials mandatory necessary insist "
    "insisting insists nonnegotiable vital crucial critical gotta compulsory indispensable requesting request "
    "requested asking takes",
    "CONDITION": "constraint constraints requirement requirements condition conditions limits limitations range bounds "
    "boundaries restriction restrictions parameters window windows availability schedule calendar diary situation "
    "preferences bound haves",
    "FREE": "free available open gap gaps opening openings clear spare",
    "BUSY": "busy booked unavailable tied occupied blocked meetings teaching appointment away",
    "CAN": "can could able allowed cleared authorized authorised afford manage handle accommodate fit hold holds store",
    "PROPOSE": "propose proposing suggest suggesting shall recommend counter counteroffer settle pencil float try "
    "compromise alternatively instead",
    "PROPOSAL": "proposal suggestion offer idea plan arrangement proposed suggested offered split",
    "SAID": "said mentioned told noted understand understood hear heard recap explained explaining indicated stated "
    "wrote originally previously",
    "YES": "yes yeah yep yup ok sure alright absolutely certainly definitely perfect great excellent wonderful "
    "fantastic lovely brilliant sold good",
    "AGREE": "agree agreed accept accepted accepting deal confirm confirmed confirming settled lock locked finalize "
    "finalise final agreement done",
    "WORKS": "work works suit suits fits fine acceptable happy comfortable workable doable feasible possible "
    "manageable viable willing welcome glad",
    "PERMIT": "permit permits permitted allow allows consent permissible",
    "BAN": "forbid forbids forbidden veto vetoed refuse reject prohibited banned barred exclude excluded excluding "
    "dealbreaker nonstarter nogo avoid ruled rule rules object oppose opposed against disallowed unacceptable",
    "DROP": "drop remove skip omit minus swap replace dropping removing cut scrap leave leaving",
    "EXCEPT": "except apart aside besides excepting",
    "ONLY": "only just exactly precisely strictly solely exclusively",
    "ALL": "anything everything any all rest remaining remainder else other others whatever",
    "SORRY": "sorry unfortunately afraid sadly regrettably apologies apologize apologise regret alas",
    "FIX": "correction correct meant typo oops mistake misspoke actually misread revise revised scratch wrong update "
    "updated mistaken wait",
    "QUIT": "decline declining impossible incompatible impasse cancel walk abandon irreconcilable stuck",
    "TELL": "tell share know send give outline describe clarify provide specify explain list learn",
    "WH": "what which when how where whether",
    "IF": "if unless otherwise should case provided assuming",
    "BUT": "but however though although whereas while yet",
    "SO": "so since because given therefore thus as",
    "WISH": "prefer ideally ideal preference hoping hoped wish love like want wanted rather nice",
    "APPROVE": "approve approved approving approval authorize authorise authorization authorisation sign grant granted "
    "granting greenlight signed",
    "REFER": "refer referred referring referral escalate escalated escalating escalation forward forwarded forwarding "
    "defer deferred deferring pass submit",
    "START": "start starts starting begin begins beginning from arrive arrives onwards onward",
    "END": "end ends ending finish finishes finished finishing until till til by wrap wrapped stop close closes",
    "TAKE": "take get gets keep keeps receive use go goes book having taking",
    "INCLUDE": "include includes including included add adding plus",
    "THANKS": "thanks thank appreciate grateful cheers",
    "TOO": "too enough",
}

WORD_CLASS = {word: name for name, words in _CLASSES.items() for word in words.split()}
PEOPLE = frozenset({"i", "me", "my", "mine", "speaker", "you", "your", "yours", "listener", "we", "our", "us", "lets"})
CLAUSE_BREAKS = frozenset(
    {",", ";", "(", ")", "but", "so", "because", "since", "while", "whereas", "although", "which"}
)
FIRM = frozenset({"NOT", "LOWEST", "HIGHEST", "NEED", "ONLY", "BAN", "CONDITION", "PERMIT"})

# Words that can't stand for an item whose name ends in them.
_EVERYDAY = "list plan item items set time times one details name note notes line terms order number numbers side kit"
TOO_COMMON = frozenset(_EVERYDAY.split()) | WORD_CLASS.keys()
