"""The English lemma lexicon of the `en` preset, and its score on unseen inflected words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from scripts.presets import wordnet
from scripts.presets.suffix_rules import learn_suffix_rules
from zoo.config import ModelConfig
from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.inference.predictor import Predictor
from zoo.tasks import LemmatizationTask
from zoo.tasks.lexicon import WORD_START, Lexicon, SuffixTable

CREDIT = (
    "Lemma lexicon: derived from WordNet 3.0 (Miller 1995; Fellbaum 1998), Copyright 2006 by "
    "Princeton University. Terms: the WordNet licence, whose notice is in `config.json`."
)
_VERB_TAGS = ("VBD", "VBG", "VBN", "VBZ")
_CLITICS = {
    "'re": "be",
    "'m": "be",
    "'ve": "have",
    "'ll": "will",
    "n't": "not",
    "'d": "would",
    "'em": "they",
}


def attach_lexicon(config: ModelConfig, gold_sentences: Sequence[Sentence]) -> ModelConfig:
    """Return `config` with the lexicon, less the words that `gold_sentences` contradict."""
    if not {"lemmas", "xpos"} <= set(config.columns):
        raise ValueError(f"config must predict lemmas and xpos. Received: {config.columns}")
    lexicon = build_lexicon().exclude_contradicted_words(map(_mask_typos, gold_sentences))
    tasks = (
        replace(task, lexicon=lexicon) if isinstance(task, LemmatizationTask) else task
        for task in config.tasks
    )
    return replace(config, tasks=tuple(tasks))


def build_lexicon() -> Lexicon:
    """Return the lexicon for Penn Treebank tags."""
    noun_rules, verb_rules, adjective_rules = (
        learn_suffix_rules(wordnet.build_form_table(name)) for name in ("noun", "verb", "adj")
    )

    def create_table(tags: Sequence[str], rules: Mapping[str, str], **clitics: str) -> SuffixTable:
        words = _CLITICS | {f"'{clitic}": lemma for clitic, lemma in clitics.items()}
        return SuffixTable([*tags], {**rules, **_create_word_rules(words)})

    tables = [
        create_table(["NNS"], noun_rules),
        create_table(_VERB_TAGS, verb_rules, d="have"),
        create_table(["JJR", "JJS"], adjective_rules),
        create_table(["RBR", "RBS"], adjective_rules),  # "best" has another lemma here.
        create_table(["NN", "VB", "VBP"], _create_word_rules(_find_irregular_forms())),
        create_table(["POS"], {}, s="'s"),
        create_table(["PRP"], {}, s="we"),
        create_table([], {}),
        SuffixTable(["NNP"], {"": ""}, is_capitalized=True),
        SuffixTable(["NNPS"], noun_rules | _create_name_rules(noun_rules), is_capitalized=True),
    ]
    return Lexicon("xpos", tables, wordnet.read_licence())


def _create_word_rules(lemmas: Mapping[str, str]) -> dict[str, str]:
    return {WORD_START + word: WORD_START + lemma for word, lemma in sorted(lemmas.items())}


def _create_name_rules(noun_rules: dict[str, str]) -> dict[str, str]:
    """Return rules that keep names such as "Athens", which a tagger may mistake for plurals."""
    names, table = wordnet.read_names(), SuffixTable([], noun_rules)
    return _create_word_rules({name: name for name in names if table.find_lemma(name) not in names})


def _find_irregular_forms() -> dict[str, str]:
    """Return the lemmas of forms such as "swam", which a tagger may mistake for base forms."""
    base_forms = set().union(*map(wordnet.read_lemmas, ("noun", "verb", "adj", "adv")))
    lemmas = {}
    for name in "noun", "verb":
        frequencies, forms = wordnet.read_frequencies(name), wordnet.build_form_table(name)
        for lemma, irregular_forms in wordnet.read_irregular_forms(name).items():
            for form in irregular_forms - base_forms:
                # A noun in "ing" is its own lemma.
                if frequencies[lemma] and form in forms and not form.endswith("ing"):
                    lemmas[form] = forms[form]
    return lemmas


def _mask_typos(sentence: Sentence) -> Sentence:
    """Remove the lemmas of typos that are also correct words, as "leaned" for "learned" is."""
    tables = [wordnet.build_form_table(name) for name in ("noun", "verb")]
    lemmas = [
        MISSING_LABEL
        if "Typo=Yes" in feats and (tag == "NNP" or any(word.lower() in each for each in tables))
        else lemma
        for word, lemma, tag, feats in zip(
            sentence.tokens, sentence.lemmas, sentence.xpos, sentence.feats, strict=True
        )
    ]
    return replace(sentence, lemmas=lemmas)


def score_unseen_inflections(
    predictor: Predictor, sentences: Sequence[Sentence], training_sentences: Sequence[Sentence]
) -> tuple[float, int]:
    """Return the lemma accuracy in percent on unseen inflected words, and their count.

    These are the nouns and verbs of `sentences` that have an inflected gold tag, are not marked as
    typos or abbreviations, and occur in `training_sentences` in no capitalization.
    """
    seen_words = {word.lower() for sentence in training_sentences for word in sentence.tokens}
    predictions = predictor.predict([sentence.tokens for sentence in sentences])
    matches = [
        predicted.lemmas[index] == gold.lemmas[index]
        for gold, predicted in zip(sentences, predictions, strict=True)
        for index, word in enumerate(gold.tokens)
        if word.lower() not in seen_words and _is_inflected(gold, index)
    ]
    return 100 * sum(matches) / len(matches), len(matches)


def _is_inflected(sentence: Sentence, index: int) -> bool:
    return (
        sentence.upos[index] in ("NOUN", "VERB")
        and sentence.xpos[index] in ("NNS", *_VERB_TAGS)
        and not {"Typo=Yes", "Abbr=Yes"} & set(sentence.feats[index].split("|"))
    )
