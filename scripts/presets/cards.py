"""Score the presets as shipped, and write each one's card.

python -m scripts.presets.cards
"""

from collections.abc import Iterable, Sequence

import zoo
from scripts.presets import lexicon
from scripts.presets.entity_corpus import ENTITY_CORPORA
from scripts.presets.paths import PRESETS_DIRECTORY
from scripts.presets.scores import PEERS, load_system, score_entities, score_treebank
from scripts.presets.teachers import BACKBONE, TREEBANK
from zoo.datasets.catalog import CORPORA
from zoo.inference.presets import CARD, PRESETS

_TREEBANK_TITLES = {
    TREEBANK: "EWT: web text, from the same sources as the training treebank",
    "ud-english-gum": "GUM: many genres, not trained on",
}
_METRIC_NAMES = {
    "heads": "UAS",
    "deprels": "LAS",
    "feats": "UFeats",
    "upos": "UPOS",
    "xpos": "XPOS",
}
_ENTITY_TITLES = {
    "conll2003": "CoNLL-2003: news of 1996, not trained on",
    "re-docred": "Re-DocRED: Wikipedia",
    "crossner-politics": "CrossNER: Wikipedia on politics",
    "crossner-music": "CrossNER: Wikipedia on music",
    "uner-english-ewt": "UNER: mail, blogs and reviews",
    "btc": "BTC: tweets",
}
_ENTITY_TYPES = """## Entity types

| Type | What it covers |
| --- | --- |
| `PER` | People, real or fictional, without a title or a greeting |
| `ORG` | Companies, institutions, agencies, parties, teams and bands |
| `LOC` | Countries, cities, regions, natural features, buildings and roads |
| `MISC` | Other names: nationalities, languages, religions, events, works, awards and products |

Dates, numbers, handles and hashtags are not entities, and entities do not nest.
"""
_SCORES_METHOD = """\
Test sets, in percent, from `python -m scripts.presets.cards`. No test sentence was trained on.
[How the presets are trained](../README.md).
"""
_TREEBANK_METHOD = """\
From raw text, scored as in the CoNLL 2018 shared task. spaCy was trained on other conventions for
tokens, tags and lemmas, which lowers its scores here, and its trees and features are not
comparable.
"""
_ENTITY_METHOD = """\
From gold words. Every corpus is mapped to the types above, and `MISC` is not scored, as corpora
disagree on it. spaCy's `GPE` and `FAC` count as `LOC`, without a leading "the" or a final "'s".
The entity teacher trained on other parts of every corpus here but CoNLL-2003, and spaCy on none
of them.
"""
_TERMS = """\
The weights derive from these sources, so their terms apply and not the code's licence. All allow
commercial use, with credit; some require sharing under the same terms. EWT's licence covers its
annotations, and parts of its text belong to others.
"""
_ENTITY_LIMIT = "- With little context, a company that is named after people may be labelled `PER`."
_LIMITS = (
    "- It is for English only.",
    "- It learned mostly from web text, Wikipedia and news, and does worse on specialized fields.",
)
_TEXT_CREDITS = (
    "- Text: English Wikipedia's contributors (CC BY-SA 3.0), OneStopEnglish (Vajjala and Lučić "
    "2018; CC BY-SA 4.0), and the State of the Union addresses (public domain)."
)
_MODEL_CREDITS = (
    "- More text: MASC, of the American National Corpus (free for any use).",
    f"- The teachers' backbone: `{BACKBONE}` (Liu et al. 2019; MIT).",
    "- Names for mention replacement: the contributors to Faker (MIT).",
    "- Word vectors: GloVe (Pennington, Socher and Manning 2014; PDDL), in the lower-cased "
    "selection that spaCy's `en_core_web_lg` 3.8.0 carries (MIT).",
)


def format_table(header: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> list[str]:
    def format_row(cells: Sequence[str | float | None]) -> str:
        texts = (f"{cell:.1f}" if isinstance(cell, float) else cell or "" for cell in cells)
        return f"| {' | '.join(texts)} |"

    alignments = ["---", *["---:"] * (len(header) - 1)]
    return [*map(format_row, [header, alignments, *rows]), ""]


def format_treebank_scores(name: str, corpus_name: str) -> list[str]:
    """From raw text for every system, and from gold words for the preset."""
    systems = name, *PEERS
    results = [score_treebank(system, corpus_name, is_raw=True) for system in systems]
    header = [_TREEBANK_TITLES[corpus_name], *(f"`{system}`" for system in systems)]
    if name != "en-tokenizer":
        results.append(score_treebank(name, corpus_name, is_raw=False))
        header.append(f"`{name}` on gold words")
    rows = (
        [_METRIC_NAMES.get(column, column.title()), *(each.get(column) for each in results)]
        for column in results[0]
    )
    return format_table(header, rows)


def format_entity_scores(name: str) -> list[str]:
    systems = name, *PEERS
    rows = [
        [title, *(score_entities(system, corpus_name) for system in systems)]
        for corpus_name, title in _ENTITY_TITLES.items()
    ]
    rows += [
        [f"Re-DocRED in {title}", *(score_entities(each, "re-docred", recase) for each in systems)]
        for title, recase in (("lower case", str.lower), ("upper case", str.upper))
    ]
    return format_table(["F1 of PER, ORG and LOC", *(f"`{each}`" for each in systems)], rows)


def format_lemma_scores(name: str) -> list[str]:
    train = zoo.load_corpus(TREEBANK).train
    rows = []
    for corpus_name, title in _TREEBANK_TITLES.items():
        test = zoo.load_corpus(corpus_name).test
        results = [
            lexicon.score_unseen_inflections(load_system(system), test, train)
            for system in (name, *PEERS)
        ]
        label = f"{title.partition(':')[0]}, {results[0][1]} words"
        rows.append([label, *(accuracy for accuracy, _ in results)])
    header = "Lemmas of inflected nouns and verbs that EWT's training set lacks"
    table = format_table([header, *(f"`{system}`" for system in (name, *PEERS))], rows)
    return [*table, "The model-labelled text and the lexicon may contain those words.", ""]


def format_credits(name: str, columns: Sequence[str]) -> list[str]:
    corpus_names = [TREEBANK, *ENTITY_CORPORA] if columns else [TREEBANK]
    corpora = {CORPORA[each].credit: CORPORA[each].licence for each in corpus_names}
    lines = [f"- {credit} ({licence})." for credit, licence in corpora.items()]
    lines += [_TEXT_CREDITS, *(_MODEL_CREDITS if columns else ())]
    return [*lines, *([f"- {lexicon.CREDIT}"] if "lemmas" in columns else ()), "", _TERMS]


def write_card(name: str) -> None:
    columns = load_system(name).columns
    lines = [f"# `{name}`", "", f"{PRESETS[name].description}, from raw English text.", ""]
    lines += [_ENTITY_TYPES] if "ner" in columns else []
    lines += ["## Scores", "", _SCORES_METHOD]
    if columns != ("ner",):
        lines += ["### Words and sentences", "", _TREEBANK_METHOD]
        lines += [line for each in _TREEBANK_TITLES for line in format_treebank_scores(name, each)]
    if "lemmas" in columns:
        lines += format_lemma_scores(name)
    if "ner" in columns:
        lines += ["### Entities", "", _ENTITY_METHOD, *format_entity_scores(name)]
    lines += ["## Credit and terms", "", *format_credits(name, columns), "## Limits", "", *_LIMITS]
    lines += [_ENTITY_LIMIT] if "ner" in columns else []
    lines += ["- Trees are projective."] if name == "en-parser" else []
    (PRESETS_DIRECTORY / name / CARD).write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    for preset_name in PRESETS:
        write_card(preset_name)
