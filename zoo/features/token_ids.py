"""The inputs of a model that takes the user's own padded ids."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from zoo.features.base import Featurizer, InputSpec


@dataclass(frozen=True, eq=False)
class TokenIdFeaturizer(Featurizer):
    """Declares sizes in place of vocabularies. Ids are below these sizes, and 0 is padding."""

    kind = "token_ids"

    n_words: int
    n_chars: int = 0
    matrix: np.ndarray | None = None

    @property
    def input_specs(self) -> list[InputSpec]:
        return [InputSpec("chars", (None,), "int32")] if self.n_chars else []

    def get_config(self) -> dict[str, Any]:
        """The sizes. The matrix is saved among the network's weights."""
        return {"n_words": self.n_words, "n_chars": self.n_chars}
