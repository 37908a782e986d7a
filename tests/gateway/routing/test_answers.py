import pytest

from gateway.routing import Command, Context, Kind, OpenPrompt, route

AGENTS = ("yams", "docs", "api", "api-v2", "life_manager")
ALWAYS = "Yes, and always allow access to /srv/demo/api from this project"
AUTO = "Yes, and switch to auto mode · auto mode handles these prompts for you"
PERMISSION = ("Yes", ALWAYS, AUTO, "No")
CODEX = (
    "Yes, proceed (y)",
    "Yes, and don't ask again for `sleep 9` (p)",
    "No, and tell Codex what to do (esc)",
)
GEMINI = ("Allow once", "Allow for this session", "No, suggest changes (esc)")
STORES = ("Postgres", "SQLite (Recommended)", "Redis cluster", "Type something else")


def ask(text, options=PERMISSION, multiple=False):
    return route(text, Context(AGENTS, prompt=OpenPrompt("yams", options, multiple)))


@pytest.mark.parametrize(
    ("text", "options", "choice"),
    [
        *(
            (text, PERMISSION, "yes")
            for text in ("Yes.", "Um, yeah.", "Yes, please.", "Yes, go ahead.", "Okay, do it.")
        ),
        *(
            (text, PERMISSION, "yes")
            for text in ("Allow it.", "Yams, yes.", "Yes, yams.", "Tell yams to go ahead.")
        ),
        *(
            (text, PERMISSION, "no")
            for text in ("No.", "Nope.", "No, thanks.", "No, don't.", "Tell yams no.")
        ),
        ("Option one.", PERMISSION, "Yes"),
        ("Number 4.", PERMISSION, "No"),
        ("Option to.", PERMISSION, ALWAYS),
        ("Yes, and always allow.", PERMISSION, ALWAYS),
        ("Switch to auto mode.", PERMISSION, AUTO),
        ("Yes, and don't ask again.", CODEX, CODEX[1]),
        ("Allow.", GEMINI, "yes"),
        ("Allow for this session.", GEMINI, GEMINI[1]),
        ("Always allow.", ("Allow once", "Allow always", "Reject"), "Allow always"),
        ("Don't trust.", ("Trust folder (api)", "Don't trust"), "Don't trust"),
        ("Postgres.", STORES, "Postgres"),
        ("Postgress.", STORES, "Postgres"),
        ("Let's go with SQLite.", STORES, STORES[1]),
        ("Use Redis, please.", STORES, STORES[2]),
        ("The Redis one.", STORES, STORES[2]),
        ("Three.", STORES, STORES[2]),
        ("The last one.", STORES, STORES[3]),
        ("Tell yams option two.", STORES, STORES[1]),
        ("Python 3.12.", ("Python 3.11", "Python 3.12"), "Python 3.12"),
        ("Docs.", ("Code", "Docs"), "Docs"),
        ("Update the docs.", ("Update the docs", "Skip"), "Update the docs"),
    ],
)
def test_a_clear_answer(text, options, choice):
    intent = ask(text, options)
    assert (intent.kind, intent.agent, intent.choice, intent.text) == (Kind.ANSWER, "yams", (choice,), None)


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("No, use a temp folder.", "use a temp folder."),
        ("No. Don't touch `main`; it's frozen!", "Don't touch `main`; it's frozen!"),
        ("no use a temp folder", "use a temp folder"),
        ("Tell yams no, use a temp folder.", "use a temp folder."),
        ("No, why do you need that?", "why do you need that?"),
        ("No, " + "keep the old name " * 300 + "please.", "keep the old name " * 300 + "please."),
    ],
    ids=lambda text: text[:20],
)
def test_the_words_after_no_are_kept_as_spoken(text, rest):
    intent = ask(text)
    assert (intent.kind, intent.choice, intent.text) == (Kind.ANSWER, ("no",), rest)


@pytest.mark.parametrize(
    "text",
    [
        "Less.",
        "A proof.",
        "Senate.",
        "Approves.",
        "A prove it.",
        "That's approved.",
        "Looks good to me.",
        "Okay.",
        "Okay, thank you.",
        "All right.",
        "Yes?",
        "Yes, but not the second file.",
        "Yes, if the tests pass.",
        "Yes, no.",
        "No, yes.",
        "No, go ahead.",
        "No wait.",
        "No idea.",
        "Yeah, I don't know.",
        "Yes, I'll have a latte.",
        "Okay, but be careful.",
        "Maybe.",
        "Not sure.",
        "Don't always allow.",
        "Not option two.",
        "Option five.",
        "Option one or two.",
        "To.",
        "This project.",
        "Thank you.",
        "Tell yams yes but keep a backup.",
    ],
)
def test_a_doubtful_answer_is_asked_again(text):
    intent = ask(text)
    assert (intent.kind, intent.agent, intent.choice) == (Kind.UNCLEAR, "yams", ())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Not Postgres.", STORES),
        ("Postgres or Redis?", STORES),
        ("Postgres and Redis.", STORES),
        ("Python.", ("Python 3.11", "Python 3.12")),
        ("Python 3.13.", ("Python 3.11", "Python 3.12")),
        ("Two.", ("2", "4", "8")),
        ("Delete.", ("Keep them", "Don't delete")),
        ("Safe.", ("Unsafe", "Other")),
        ("Uninstall the package.", ("Install the package", "Skip")),
        ("Delete.", ("Keep the backup and delete the rest", "Skip")),
    ],
)
def test_a_label_is_not_guessed(text, options):
    assert ask(text, options).kind is not Kind.ANSWER


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("Postgres and Redis.", (STORES[0], STORES[2])),
        ("One, two and three.", STORES[:3]),
        ("Options one and three, please.", (STORES[0], STORES[2])),
        ("The first and the second.", STORES[:2]),
        ("All of them.", STORES[:3]),
        ("Postgres and Mongo.", ()),
    ],
)
def test_several_options(text, choice):
    assert ask(text, STORES, multiple=True).choice == choice


@pytest.mark.parametrize(
    ("text", "kind", "agent"),
    [
        ("Tell docs yes.", Kind.SEND, "docs"),
        ("Yes, docs.", Kind.UNCLEAR, "yams"),
        ("Okay, tell docs to publish.", Kind.SEND, "docs"),
        ("Also update the docs.", Kind.SEND, "yams"),
        ("Tell yams to add a test afterwards.", Kind.SEND, "yams"),
        ("We're out of milk.", Kind.SEND, "life_manager"),
        ("Don't forget to buy milk.", Kind.SEND, "life_manager"),
        ("Who needs me?", Kind.FLEET, None),
        ("Stop yams.", Kind.INTERRUPT, "yams"),
    ],
)
def test_other_speech_leaves_the_prompt_alone(text, kind, agent):
    intent = ask(text)
    assert (intent.kind, intent.agent) == (kind, agent)


@pytest.mark.parametrize("text", ["Continue.", "Next.", "Go on."])
def test_turning_a_page_never_chooses_an_option(text):
    assert ask(text, ("Continue", "Next", "Go on")).command is Command.MORE


@pytest.mark.parametrize(
    ("text", "candidates", "kind", "agent"),
    [
        ("API v2.", ("api", "api-v2"), Kind.PICK, "api-v2"),
        ("I meant API.", ("api", "api-v2"), Kind.PICK, "api"),
        ("V two.", ("api", "api-v2"), Kind.PICK, "api-v2"),
        ("Number one.", ("api", "api-v2"), Kind.PICK, "api"),
        ("No, the docs agent.", ("yams",), Kind.PICK, "docs"),
        ("Yam's.", (), Kind.PICK, "yams"),
        ("Yes.", ("yams",), Kind.PICK, "yams"),
        ("Yes.", ("yams", "docs"), Kind.UNCLEAR, None),
        ("Okay.", ("yams",), Kind.UNCLEAR, None),
        ("No.", ("yams",), Kind.LOCAL, None),
        ("Send it.", ("yams",), Kind.PICK, "yams"),
        ("No.", ("yams", "docs"), Kind.UNCLEAR, None),
        ("Not yams.", ("yams", "docs"), Kind.UNCLEAR, None),
        ("Backend.", ("yams",), Kind.UNCLEAR, None),
        ("Tell docs to publish.", ("yams",), Kind.SEND, "docs"),
        ("Cancel.", ("yams",), Kind.LOCAL, None),
    ],
)
def test_which_agent(text, candidates, kind, agent):
    intent = route(text, Context(AGENTS, candidates=candidates))
    assert (intent.kind, intent.agent) == (kind, agent)


@pytest.mark.parametrize(
    ("text", "agent"),
    [
        ("Yes.", "yams"),
        ("Yes, and update the docs.", "yams"),
        ("Use Postgres.", "yams"),
        ("Call it blue heron.", "yams"),
        ("Go ahead, I'm out for lunch.", "yams"),
        ("Why would that be needed?", "yams"),
        ("What do you recommend?", "yams"),
        ("Delete it.", "yams"),
        ("Remind me to call the dentist.", "life_manager"),
        ("Tell Mom I'll be late.", "life_manager"),
        ("Book a table for two.", "life_manager"),
        ("Text Sarah that I'm close.", "life_manager"),
        ("Tell API to wait.", "api"),
        ("The API agent should add a test.", "api"),
    ],
)
def test_a_reply_goes_to_the_agent_that_asked(text, agent):
    intent = route(text, Context(AGENTS, asker="yams", focus="docs"))
    assert (intent.kind, intent.agent) == (Kind.SEND, agent)


def test_a_follow_up_for_an_agent_that_has_gone_is_a_question():
    assert route("Now add a test.", Context(("api-v2",), focus="api")).kind is Kind.ASK
