from collections import Counter

import pytest

import zoo


@pytest.mark.parametrize(
    "encoder, layer_type", [("cnn", "MaskedConv1D"), ("self-attention", "RotarySelfAttention")]
)
def test_encoder_replaces_the_bilstm_and_is_exported(sample, encoder, layer_type):
    options = {"encoder": encoder, "encoder_layers": 2, "units": 16, "spelling": "affixes"}
    model = zoo.build_model("char-word", sample, **options)
    layer_counts = Counter(type(layer).__name__ for layer in model.layers)
    assert layer_counts[layer_type] == 2
    # The next-word loss would see its target through an encoder that reads both ways at once.
    assert not layer_counts.keys() & {"Bidirectional", "AuxiliaryLanguageModel"}
    assert model.exporter.export_model(sample.train, verify=True).graphs
