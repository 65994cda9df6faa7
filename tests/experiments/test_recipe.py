import pytest

from zoo import ZooError
from zoo.experiments.recipe import read_recipe


def test_trials_are_the_product_of_types_grid_and_variants(write_recipe):
    text = """
    seeds = [1, 2]
    vectors = "v.txt"
    [options]
    dropout = 0.1
    [grid]
    units = [8, 16]
    [variants.bare]
    vectors = "none"
    units = 4
    [variants.other]
    type = "window"
    seeds = [7]
    """
    recipe = read_recipe(write_recipe(text, 'type = ["lstm", "GRU Model"]\ncorpus = "sample"\n'))
    assert recipe.labels == [
        *("lstm+units=8", "lstm+units=16", "gru+units=8", "gru+units=16"),
        *("lstm+bare", "gru+bare", "other+units=8", "other+units=16"),
    ]
    assert len(recipe.trials) == 6 * 2 + 2
    assert {trial.options.dropout for trial in recipe.trials} == {0.1}
    bare = next(trial for trial in recipe.trials if trial.name == "gru+bare-seed2")
    assert (bare.type, bare.options.units, bare.vectors) == ("gru", 4, None)


def test_paths_are_relative_to_the_recipe(write_recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("VECTORS", "/vectors")
    start = 'type = "window"\nvectors = "$VECTORS/v.txt"\n[corpus]\ntrain = ["a.conllu"]\n'
    trial = read_recipe(write_recipe("", start)).trials[0]
    assert trial.report_path == tmp_path / "experiments/tiny/window-seed1.json"
    assert trial.model_directory == tmp_path / "weights/tiny/window-seed1"
    assert trial.get_corpus_arguments() == {"train": [str(tmp_path / "experiments/a.conllu")]}
    assert trial.get_vector_source() == "/vectors/v.txt"


@pytest.mark.parametrize(
    "text, message",
    [
        ("seed = 1", "Did you mean 'seeds'"),
        ("seeds = 3", "seeds: expected array, got int"),
        ("seeds = []", "seeds: expected array of length >= 1"),
        ("seeds = [1.5]", r"seeds\[0\]: expected int, got float"),
        ("seeds = [-1]", "expected int >= 0"),
        ("train_sizes = [0.5]", r"train_sizes\[0\]: expected int, got float"),
        ("train_sizes = [0]", "expected int >= 1"),
        ("options = 3", "options: expected table, got int"),
        ("[variants.a.corpus]\ndev = 'a'", "corpus: table missing required field train"),
        ("[variants.a.corpus]\ntrain = [1]", r"corpus.train\[0\]: expected str"),
        ("seeds = [1, 1]", "both be saved as window-seed1"),
        ("[options]\nunit = 3", "Did you mean 'units'"),
        ("[grid]\nunits = 3", "grid.units: expected a list"),
        ("[variants.a]\nunits = 0", "variant 'a': .*units"),
        ('[variants.a]\ncorpus = "nothing"', "Unknown corpus"),
        ('[variants."../a"]', "named in letters"),
        ("[variants.window]", "both be saved"),
        ('baseline = "windows"', "Did you mean 'window'"),
        ("[published]\nwindow = { score = 90 }", "source"),
        ("[options", "line 3|end of document"),
    ],
)
def test_invalid_recipe_error_names_file_and_key(write_recipe, text, message):
    with pytest.raises(ZooError, match=f"tiny.toml: .*({message})"):
        read_recipe(write_recipe(text))
