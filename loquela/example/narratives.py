"""Retellings of three picture stories. A high trait brings pronouns, fillers and bare clauses; a low one, detail."""

import math
import random
import re

from loquela.example.people import Person

# In each line: {noun phrase/pronoun}, [detail that may be left out], (alternatives|to choose from).
STORIES = {
    "The lost dog": (
        "Tell the story in these pictures of a boy who loses his dog.",
        """
        A [small] boy (lived|stayed) with his [old brown] dog [in a house near the woods].
        One [cold] morning {the boy/he} (woke up|got up) and saw that the [garden] gate was open.
        {The dog/It} had (run away|gone out) [because it had heard a rabbit in the field].
        {The boy/He} (looked|searched) under the bed [and behind the tall green curtains].
        {The boy/He} (put on|grabbed) his [heavy] boots and (ran|went) [down the narrow lane].
        {A neighbour/Someone} said that {the dog/it} had (crossed|passed) the [wooden] bridge [an hour before].
        {The boy/He} (called|shouted) [loudly] [while the rain began to fall].
        {The child/He} (felt|was) (tired|afraid|sad) [because the forest was getting dark].
        Then {the boy/he} heard (a bark|a noise) [from behind a fallen tree].
        {The dog/It} was (stuck|caught) in the [thick] bushes [beside the river].
        {The boy/He} (pulled|got) {the dog/it} out [carefully] [although his hands were cold].
        {The two friends/They} (walked|went) home [together] [before the sun went down].
        """,
    ),
    "The market": (
        "Tell the story in these pictures of a woman's day at the market.",
        """
        A [young] woman (took|carried) a [large] basket of apples [to the village market].
        {The woman/She} (set up|opened) her [little] stall [between the baker and the fountain].
        {The customers/They} (came|arrived) [early] [because the weather was fine].
        A [hungry] goat (escaped|got away) [from the farmer who had brought it].
        {The goat/It} (knocked|pushed) {the basket/it} over [with its long horns].
        {The apples/They} (rolled|went) [quickly] [across the crowded square].
        {The woman/She} (was|got) (angry|upset|worried) [because she needed the money for her rent].
        Some [kind] children (picked|gathered) {the apples/them} up [while the farmer caught the goat].
        {The farmer/He} (said sorry|apologised) [and offered a round of fresh cheese].
        {The woman/She} gave {the children/them} (an apple|something) each [for their trouble].
        [By the late afternoon] {the woman/she} had sold (everything|the rest).
        {The woman/She} (went|walked) home [happily] [with an empty basket on her arm].
        """,
    ),
    "The storm": (
        "Tell the story in these pictures of a fisherman caught in a storm.",
        """
        An [old] fisherman (took|rowed) his [blue] boat out [into the quiet bay].
        {The fisherman's wife/She} had (warned|told) {the man/him} [that the wind would turn].
        {The fisherman/He} (threw|dropped) his [heavy] nets [over the side] and waited.
        [Dark] clouds (came|gathered) [over the hills] [while he was eating his lunch].
        {The waves/They} (got|grew) (bigger|higher) [until water poured into the boat].
        {The man/He} (lost|dropped) an oar [when a huge wave struck].
        {The fisherman/He} could not see the [rocky] shore [because the rain was so thick].
        {The villagers/They} (lit|made) a [great] fire [on top of the cliff].
        {The fisherman/He} (saw|noticed) {the light/it} [and steered slowly towards it].
        {The neighbours/They} (pulled|dragged) {the boat/it} up [onto the wet sand].
        {His wife/She} (brought|gave) {the fisherman/him} [hot] soup [and a dry blanket].
        {The man/He} (promised|said) he would listen [whenever she spoke about the weather].
        """,
    ),
}
ASIDES = ("I don't know.", "I think so.", "That is what I see.", "I can't really tell.", "Something like that.")
FILLERS = ("Um,", "Well,", "And", "So", "And then")
# Invented identifiers, for redaction to find.
PLANTED = (
    "My name is Imogen Thackeray, by the way.",
    "It reminds me of when I lived in Aberystwyth with my sister Philippa.",
    "You can write to me at i.thackeray@example.com if you need more.",
    "Call me on 020 7946 0321 about the next visit.",
)


def filled(line: str, vagueness: float, rng: random.Random) -> str:
    line = re.sub(r"\{(.*?)/(.*?)\}", lambda found: found[2 if rng.random() < vagueness else 1], line)
    line = re.sub(r"\[(.*?)\]", lambda found: found[1] * (rng.random() > vagueness), line)
    line = re.sub(r"\((.*?)\)", lambda found: rng.choice(found[1].split("|")), line)
    return " ".join(line.split()).replace(" .", ".").replace("An fisherman", "A fisherman")


def retelling(person: Person, story: str, rng: random.Random) -> str:
    vagueness = 1 / (1 + math.exp(-0.55 * person.trait - rng.gauss(0, 0.25)))
    sentences: list[str] = []
    for line in STORIES[story][1].strip().splitlines():
        if sentences and rng.random() < 0.12:
            continue
        line = filled(line, vagueness, rng)
        opening = rng.choice(FILLERS) + " " if rng.random() < 0.35 * vagueness and not line.startswith("Then") else ""
        sentences.append(opening + line[0].lower() + line[1:] if opening else line[0].upper() + line[1:])
        if rng.random() < 0.1 * vagueness:
            sentences.append(rng.choice(ASIDES))
    if rng.random() < 0.05:
        sentences.append(rng.choice(PLANTED))
    return " ".join(sentences)


def rows(people: list[Person], rng: random.Random) -> list[dict[str, object]]:
    return [
        person.columns() | {"story": story, "text": retelling(person, story, rng)}
        for person in people
        for story in STORIES
    ]
