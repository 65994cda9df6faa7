"""A pretrained BERT-family encoder as a featurizer. Its frozen layers run on ONNX Runtime."""

from zoo.features.backbone.featurizer import BackboneFeaturizer

__all__ = ["BackboneFeaturizer"]
