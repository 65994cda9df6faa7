"""Lemmas of the `en` preset, from raw text."""

import pytest

import zoo
from zoo.tasks import LemmatizationTask

CASES = {
    "The children swam to the island and sang all night.": "swam:swim sang:sing children:child",
    "She drank the tea, swept the floor and wept.": "drank:drink swept:sweep wept:weep",
    "They fled the city and sought shelter.": "fled:flee sought:seek",
    "The bell rang and the ship sank.": "rang:ring sank:sink",
    "He has forbidden it, and she has withdrawn.": "forbidden:forbid withdrawn:withdraw",
    "The dog dug a hole and shook itself.": "dug:dig shook:shake",
    "We rode home, and the wind blew and froze the lake.": "rode:ride blew:blow froze:freeze",
    "He scored twice and struck the post. Prices are rising.": (
        "scored:score struck:strike rising:rise"
    ),
    "She stared at him, grinned and wiped the table.": "stared:stare grinned:grin wiped:wipe",
    "They are hopping, hoping and panicking.": "hopping:hop hoping:hope panicking:panic",
    "The film starred two actors who were dying.": "starred:star dying:die",
    "I googled it and retweeted the answer.": "googled:google retweeted:retweet",
    "The knives and lenses are in the drawer.": "knives:knife lenses:lens",
    "The wolves and geese ate the loaves.": "wolves:wolf geese:goose loaves:loaf",
    "The thieves took the shelves and the mice.": "thieves:thief shelves:shelf mice:mouse",
    "These viruses cause headaches and crises.": "viruses:virus headaches:headache crises:crisis",
    "The potatoes have fewer calories than the pies.": "potatoes:potato calories:calorie pies:pie",
    "It is the fattest cat.": "fattest:fat",
    "We’re late and they’ve left.": "’re:be ’ve:have",
    "I’m sure you’ll like it, but she doesn’t.": "’m:be ’ll:will n’t:not",
    "It is late, and I’d like to see the dog.": "’d:would",
    "He’s tall and I can’t reach him.": "’s:be ca:can n’t:not",
    "Let’s go, or we won’t arrive.": "’s:we wo:will",
    "I met Andrea at the station.": "Andrea:Andrea",
    "I met James and Agnes in Athens.": "James:James Agnes:Agnes Athens:Athens",
    "We saw Mr. Jennings with Mildred in Wales.": "Jennings:Jennings Mildred:Mildred Wales:Wales",
}


@pytest.fixture(scope="module")
def english():
    return zoo.load("en")


def get_lemmas(document):
    return {
        word: lemma
        for sentence in document
        for word, lemma in zip(sentence.tokens, sentence.lemmas, strict=True)
    }


@pytest.mark.parametrize("text", CASES)
def test_preset_lemmatizes_irregular_and_unseen_words(english, text):
    expected = dict(pair.split(":") for pair in CASES[text].split())
    lemmas = get_lemmas(english(text))
    assert {word: lemmas.get(word) for word in expected} == expected


@pytest.mark.parametrize("number", ["1,199", "12,500.00", "5,000", "3.50", "2,000,000", "1998"])
def test_lemma_of_a_number_keeps_its_digits(english, number):
    lemma = get_lemmas(english(f"We sold {number} units."))[number]
    assert lemma in (number, number.replace(",", ""))


def test_preset_ships_the_wordnet_licence_notice(english):
    [task] = [task for part in english.parts for task in part.config.get_tasks(LemmatizationTask)]
    assert "WordNet 3.0 Copyright 2006 by Princeton University" in task.lexicon.notice
