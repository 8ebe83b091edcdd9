"""A small, model-written episode in the two forms of SOTOPIA's logs."""

from social_envs.sotopia.dimensions import SOTOPIA

ANN, FINN = "Ann Lee", "Finn O'Hara"
INTRODUCTION, PERSONALITY = f"{FINN} is a 50-year-old male sailor. He/him pronouns.", "Finn is gruff."
TRANSCRIPT = [
    f'{ANN} said: "Hello.\n\n\n\nShe said: "sell", so I came."',
    f"{FINN}: [non-verbal communication] nods",
    "",
    f"{FINN}: [action] lifts the oar",
    f"{ANN}: left the conversation",
]
TEXTS = [
    'Hello.\n\n\n\nShe said: "sell", so I came.',
    "[non-verbal communication] nods",
    "",
    "[action] lifts the oar",
    "[done]",
]
SCORES = dict.fromkeys(SOTOPIA, 0.0)
TEXT_FORM = {
    "episode_id": "one",
    "scenario": 'Two people at a B&B. <p viewer="environment">The oar is fake.</p>',
    "codename": "oar",
    "agents_background": {
        ANN: f"{ANN} is a 30-year-old female vet. Personality and values description: Kind. Ann's secrets: She bets.",
        FINN: f"{INTRODUCTION} Personality and values description: {PERSONALITY} Finn's secrets: He can't swim.",
    },
    "social_goals": {ANN: "Buy the oar (<extra_info>You have $5.</extra_info>)", FINN: "Get $9."},
    "social_interactions": "\n\n".join(TRANSCRIPT),
    "reasoning": "Environment comments:\nAgent 1 comments:\ngoal: No oar.\nAgent 2 comments:\ngoal: Kept\nit.\n",
    "rewards": [SCORES | {"goal": 2.0, "secret": -9.0, "overall_score": -1.0}, SCORES | {"goal": 7.0}],
}


def full_form(told):
    actions = [f'said: "{TEXTS[0]}"', TEXTS[1], "did nothing", TEXTS[3], "left the conversation"]
    turns = [
        [
            ["Environment", ANN, told],
            *(
                [name, "Environment", action if seat == n % 2 else "did nothing"]
                for seat, name in enumerate((ANN, FINN))
            ),
        ]
        for n, action in enumerate(actions)
    ]
    models = ["the-judge", "first", "second"]
    raw = [*turns, [["Environment", ANN, "Turn #4"]]]
    return TEXT_FORM | {"environment_id": "E1", "experiment_model_name_pairs": models, "raw_messages": raw}
