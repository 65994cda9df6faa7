"""Train `en` for one more pass, at a low learning rate, mostly on model-labelled text.

python -m scripts.presets.refinement

The pass puts real hyphenated names in the contexts of other organizations and locations. Without
it, the student takes more of them for people.
"""

import random
from collections import defaultdict
from dataclasses import replace

import zoo
from scripts.presets.mention_replacement import replace_random_mentions
from scripts.presets.paths import REFINED_RUN, RUNS_DIRECTORY, get_labelled_path
from scripts.presets.students import AugmentedShards
from scripts.presets.teachers import TREEBANK
from zoo.corpora import Sentence, to_spans
from zoo.inference.serialization import REPORT
from zoo.training.run import Run

_LEARNING_RATE, _REPLACEMENT_RATE, _GOLD_FRACTION = 8e-4, 0.25, 0.3


def collect_hyphenated_names(sentences: list[Sentence]) -> dict[str, list[list[str]]]:
    """The distinct organizations and locations of two capitalized words and a hyphen, by type."""
    names: dict[str, dict[tuple[str, ...], None]] = defaultdict(dict)
    for sentence in sentences:
        for start, end, entity_type in to_spans(sentence.ner or ()):
            words = tuple(sentence.tokens[start:end])
            if entity_type in ("ORG", "LOC") and words[1:2] == ("-",) and words[-1].istitle():
                names[entity_type][words[:3]] = None
    return {entity_type: list(map(list, each)) for entity_type, each in names.items()}


def refine_student() -> None:
    train, text = (list(zoo.read(get_labelled_path(split))) for split in ("train", "text"))
    rng, names = random.Random(0), collect_hyphenated_names(text)
    rates = dict.fromkeys(names, _REPLACEMENT_RATE)
    sentences = [
        replace_random_mentions(
            each, rates, lambda entity_type, _: rng.choice(names[entity_type]), rng
        )
        for each in AugmentedShards(text, train, 1)[0]
    ]
    sentences += rng.sample(train, round(_GOLD_FRACTION * len(train)))
    model = zoo.load_keras(RUNS_DIRECTORY / "en")
    config = model.config
    sentences = [
        each
        for each in sentences
        if not any(task.find_unknown_labels([each]) for task in config.tasks)
    ]
    model.config = replace(config, options=replace(config.options, rehearsal=0, averaging=0.3))
    model.optimizer.learning_rate = _LEARNING_RATE
    model.fit(sentences, epochs=1, seed=0, verbose=0)
    model.config = config
    save_refined_run(model)


def save_refined_run(model: zoo.ZooModel) -> None:
    """Save `model` with the first run's report, whose scores are replaced."""
    dev, test = list(zoo.read(get_labelled_path("dev"))), zoo.load_corpus(TREEBANK).test
    exported = model.exporter.export_model(dev, verify=True)
    predictor, report = exported.create_predictor(), zoo.Report.load(RUNS_DIRECTORY / "en" / REPORT)
    report["scores"] = {"dev": predictor.evaluate(dev), "test": predictor.evaluate(test)}
    Run(model, exported, report).save(REFINED_RUN, overwrite=True)


if __name__ == "__main__":
    refine_student()
