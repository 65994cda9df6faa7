"""Train and package `en-tokenizer`. `$ZOO_DATA/text` must have the files of `WORD_COUNTS`."""

import os
from dataclasses import replace
from pathlib import Path

import zoo
from scripts.presets.packaging import package_run
from scripts.presets.paths import RUNS_DIRECTORY
from scripts.presets.tokenizer.training_data import create_shards
from zoo.features.redaction import HashedWords

NAME, SEED, EPOCHS, VOCABULARY_SIZE = "en-tokenizer", 1, 4, 15_000


def train_tokenizer() -> zoo.Run:
    """Train on EWT and, in each epoch, on a new shard of rule-labelled text."""
    corpus = zoo.load_corpus("ud-english-ewt")
    shards = create_shards(Path(os.environ["ZOO_DATA"]) / "text", EPOCHS, SEED)
    # `zoo.train` extends the vocabulary with the most frequent segments of EWT and the first shard.
    model = zoo.build_model("tokenizer", corpus.subset(100), dropout=0.2, batch_words=1600)
    model.config = model.config.replace_lexical_settings(max_words=VOCABULARY_SIZE)
    run = zoo.train(model, corpus, seed=SEED, epochs=EPOCHS, extra_data=shards)
    # A tokenizer has no OOV score, and the hashes of the shard's words would slow down loading.
    known_words = HashedWords().add_words(word for each in corpus.train for word in each.tokens)
    config = replace(run.exported_model.config, known_words=known_words)
    return replace(run, exported_model=replace(run.exported_model, config=config))


if __name__ == "__main__":
    train_tokenizer().save(RUNS_DIRECTORY / NAME, overwrite=True)
    package_run(RUNS_DIRECTORY / NAME, NAME)
