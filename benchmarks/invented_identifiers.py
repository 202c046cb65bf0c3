"""Synthetic English sentences with Faker's names, addresses and numbers from many countries, for measuring recall."""

import random
import re

from faker import Faker

LOCALES = """
en_US en_GB en_AU en_IN en_CA de_DE fr_FR it_IT es_ES pt_BR nl_NL sv_SE no_NO da_DK fi_FI pl_PL cs_CZ hu_HU hr_HR"""
LABELS = {
    "name": "PERSON",
    "first_name": "PERSON",
    "last_name": "PERSON",
    "address": "STREET",
    "street_address": "STREET",
    "phone_number": "PHONE",
    "email": "EMAIL",
    "iban": "IBAN",
    "credit_card_number": "CREDIT",
}
FRAMES = """
{first_name} drove me to the clinic that morning.
{first_name}, would you pass me the picture book?
{name} has been my neighbour for thirty years.
{name} wrote the referral.
{last_name} was the surgeon, I think.
{first_name} and {first_name} came over on Sunday.
I used to walk to school with {first_name}.
We asked {name} to keep the spare key.
My granddaughter {first_name} is starting college.
The one who helps most is {first_name}.
Thank you so much, {first_name}!
They always called her {first_name} at work.
I think {first_name}'s mother had it too.
The partners were {last_name}, {last_name} and {last_name}.
Mrs. {last_name} taught us music.
It was signed by {name} last week.
Please put {name} down as the contact.
I am {name} and I am here about my memory.
Is {first_name} coming to fetch me?
When {first_name} died I stopped cooking.
Next of kin: {name}
{first_name}: I can't remember the rest.
Best wishes,\\n{name}
The song was by {name}, I believe.
"Sit down," said {first_name}.
You should speak to {last_name} about it.
{first_name} is my carer on weekdays.
Yesterday {first_name} {last_name} rang about the results.
I live at {street_address}.
We moved to {street_address} after the war.
Send the letter to {address}
The pharmacy is on {street_address}, next to the bank.
Our old house was {street_address}.
{name}\\n{address}
The taxi dropped me at {street_address} instead.
My new address is {address}.
She works at {street_address} three days a week.
You can ring me on {phone_number} after six.
{phone_number} is my daughter's number.
Write to {email} if anything changes.
The refund should go to {iban}.
I paid with {credit_card_number} by mistake.
"""


def sentences(count: int, seed: int) -> list[dict]:
    """As the labelled corpora have them: each a text, and its spans as [start, end, label]."""
    rng, frames = random.Random(seed), FRAMES.strip().splitlines()
    fakers = [Faker(locale) for locale in LOCALES.split()]
    for faker in fakers:
        faker.seed_instance(seed)
    rows = []
    for _ in range(count):
        faker, text, spans = rng.choice(fakers), "", []
        for piece in re.split(r"(\{\w+\})", rng.choice(frames).replace("\\n", "\n")):
            if piece.startswith("{"):
                value = _value(faker, piece[1:-1])
                spans.append([len(text), len(text) + len(value), LABELS[piece[1:-1]]])
                piece = value
            text += piece
        rows.append({"text": text, "spans": spans})
    return rows


def _value(faker: Faker, kind: str) -> str:
    """Faker's full names may have a title, which identifies nobody."""
    return f"{faker.first_name()} {faker.last_name()}" if kind == "name" else getattr(faker, kind)()
