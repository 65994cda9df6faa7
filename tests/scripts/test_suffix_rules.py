from hypothesis import given, settings
from hypothesis import strategies as st

from scripts.presets.suffix_rules import learn_suffix_rules
from zoo.tasks.lexicon import SuffixTable

word_strategy = st.text("abs", min_size=2, max_size=5)


@settings(derandomize=True, max_examples=40)
@given(st.dictionaries(word_strategy, word_strategy))
def test_suffix_rules_reproduce_their_table(lemmas):
    table = SuffixTable([], learn_suffix_rules(lemmas))
    assert {form: table.find_lemma(form) for form in lemmas} == lemmas


def test_suffix_rules_generalize_regular_forms_only():
    pairs = "cats:cat dogs:dog hens:hen cities:city ponies:pony mice:mouse"
    table = SuffixTable([], learn_suffix_rules(dict(pair.split(":") for pair in pairs.split())))
    assert [*map(table.find_lemma, ["owls", "babies", "pumice"])] == ["owl", "baby", None]
