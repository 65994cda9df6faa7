"""One side of `benchmarks.regression`. It uses only the API that every released version has.

regression_worker.py predict WORDS_FILE PRESET...
regression_worker.py train CORPUS

The last line of output is a JSON object with the measurements. Times are in CPU seconds.
"""

import json
import os
import sys
import time
from pathlib import Path
from unittest.mock import patch

import zoo

_EPOCH_COUNT = 3


def time_prediction(words_file: str, *presets: str) -> dict[str, float]:
    words, seconds = json.loads(Path(words_file).read_text("utf-8")), {}
    for preset in presets:
        predictor = zoo.load(preset, threads=1)
        predictor.predict(words[: len(words) // 10])  # Warm-up.
        start_time = time.process_time()
        predictor.predict(words)
        seconds[preset] = time.process_time() - start_time
    return seconds


def time_training(corpus_name: str) -> dict[str, float]:
    """Epochs are timed by the report, since a callback would add a pass for `val_loss`."""
    corpus = zoo.load_corpus(corpus_name)
    model = zoo.build_model("joint", corpus)
    with patch("time.perf_counter", time.process_time):
        run = zoo.train(model, corpus, seed=1, epochs=_EPOCH_COUNT, verbose=False)
    curves = run.report["curves"]
    first, *_, last = curves["seconds"]
    later = (last - first) / (_EPOCH_COUNT - 1)
    return {"first": first, "later": later, "las": curves["dev_deprels"][-1]}


def main() -> None:
    if not Path(zoo.__file__).is_relative_to(os.environ["PYTHONPATH"]):
        sys.exit(f"zoo was imported from {zoo.__file__} instead of PYTHONPATH")
    mode, *arguments = sys.argv[1:]
    print(json.dumps({"predict": time_prediction, "train": time_training}[mode](*arguments)))


if __name__ == "__main__":
    main()
