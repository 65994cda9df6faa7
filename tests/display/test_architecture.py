import zoo
from zoo.display.architecture import get_architecture_source, plot_architecture


def test_diagram_has_every_parameter_and_no_overlapping_boxes(sample):
    model = zoo.build_model("transition-parser", sample)
    [axes] = plot_architecture(model).figure.axes
    labels = [text.get_text() for text in axes.texts]
    counts = [int(label.split(" · ")[1].replace(",", "")) for label in labels if " · " in label]
    assert sum(counts) == model.count_params()
    assert set(model.input) <= set(labels) and not any("Dropout" in label for label in labels)
    assert len({text.get_position() for text in axes.texts}) == len(labels)
    arrows = (patch.get_path().vertices for patch in axes.patches)
    assert all(vertices[0, 1] > vertices[-1, 1] for vertices in arrows)


def test_source_omits_the_decorator():
    assert get_architecture_source("window").startswith("def build_window(")
