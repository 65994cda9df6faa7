"""From a Keras network to the stages that prediction runs, on ONNX Runtime or on Keras."""

from zoo.export import backbone_rules, block_rules, operation_rules, rnn, rules  # noqa: F401
from zoo.export.conversion import export_network
from zoo.export.keras_engine import KerasEngine
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import ExportError, export_rule
from zoo.export.verification import reads_padding, verify_export

__all__ = [
    "ExportError",
    "Graph",
    "KerasEngine",
    "Value",
    "export_network",
    "export_rule",
    "reads_padding",
    "verify_export",
]
