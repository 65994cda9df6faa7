"""Turn finished runs into presets.

python -m scripts.presets.packaging NAME...
"""

import io
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np

import zoo
from scripts.presets.lexicon import attach_lexicon
from scripts.presets.paths import PRESETS_DIRECTORY, REFINED_RUN, RUNS_DIRECTORY
from scripts.presets.teachers import TREEBANK
from zoo.inference.serialization import REPORT, WEIGHTS
from zoo.models.saving import write_network
from zoo.reports.compact import compact_report


def package_run(run_directory: Path, name: str) -> None:
    """Write the run's model as the preset `name`: at half precision, reading the shared table."""
    directory = PRESETS_DIRECTORY / name
    model = zoo.load_keras(run_directory)
    model.set_weights([weights.astype(np.float16) for weights in model.get_weights()])
    # Fine-tuning may add words to the vocabulary.
    model.config = model.config.replace_lexical_settings(max_words=None)
    if "lemmas" in model.config.columns:
        model.config = attach_lexicon(model.config, zoo.load_corpus(TREEBANK).train)
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    exported = model.exporter.export_model(zoo.load_corpus("sample").train, verify=True)
    exported.write(directory, shares_vectors=model.config.lexical_featurizer.table is not None)
    compact_report(zoo.Report.load(run_directory / REPORT)).save(directory / REPORT)
    write_network(model, directory)
    _convert_to_half_precision(directory / WEIGHTS)


def _convert_to_half_precision(path: Path) -> None:
    with h5py.File(io.BytesIO(path.read_bytes())) as full, h5py.File(path, "w") as half:

        def copy_item(key: str, item: h5py.HLObject) -> None:
            if isinstance(item, h5py.Group):
                half.require_group(key).attrs.update(item.attrs)
            else:
                half[key] = item[()].astype(np.float16 if item.dtype == np.float32 else item.dtype)

        full.visititems(copy_item)


if __name__ == "__main__":
    for preset_name in sys.argv[1:]:
        package_run(
            REFINED_RUN if preset_name == "en" else RUNS_DIRECTORY / preset_name, preset_name
        )
