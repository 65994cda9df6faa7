"""`zoo.build_model`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from zoo.architectures import get_architecture
from zoo.corpora import Corpus
from zoo.errors import ZooError
from zoo.features.base import Featurizer
from zoo.models.configuration import configure_for_arrays, configure_for_corpus
from zoo.utils.filesystem import PathLike
from zoo.utils.imports import require_keras

if TYPE_CHECKING:
    from zoo.models.model import ZooModel


@require_keras
def build_model(
    type: str,
    corpus: Corpus | None = None,
    *,
    vectors: PathLike | None = None,
    featurizers: Sequence[Featurizer] = (),
    n_words: int | None = None,
    n_labels: int | None = None,
    n_chars: int | None = None,
    embedding_matrix: Any = None,
    **options: Any,
) -> "ZooModel":
    """Build and compile a model of a registered type.

    With a corpus, the model takes sentences. Without one, it takes word ids padded with 0.

    Args:
        type: A name from `zoo list`.
        corpus: The corpus whose training split gives the vocabularies and labels.
        vectors: A file of word vectors, or a name such as `en`.
        featurizers: Your own features, which are concatenated to each word's embedding.
        n_words: Without a corpus, the number of word ids.
        n_labels: Without a corpus, the number of labels.
        n_chars: Without a corpus, the number of character ids.
        embedding_matrix: Without a corpus, a frozen row for each word id.
        **options: The type's options, which `zoo list TYPE` shows.

    Returns:
        A `ZooModel`, which is a `keras.Model`.

    Raises:
        ZooError: If the type or an option is invalid, or the corpus lacks the target column.

    >>> corpus = zoo.load_corpus("sample")
    >>> list(zoo.build_model("gru", corpus, target="xpos", units=32).output)
    ['xpos']
    >>> zoo.build_model("bilstm", n_words=500, n_labels=45).output_shape
    (None, None, 45)
    """
    architecture = get_architecture(type)
    resolved = architecture.resolve(options)
    sizes = n_words, n_labels, n_chars, embedding_matrix
    if corpus is None:
        if vectors is not None or featurizers:
            raise ZooError(
                "vectors and featurizers need a corpus. With arrays of ids, pass embedding_matrix"
            )
        config = configure_for_arrays(architecture, resolved, *sizes)
    elif any(size is not None for size in sizes):
        raise ZooError("Give either a corpus or sizes and an embedding_matrix, not both")
    else:
        config = configure_for_corpus(architecture, resolved, corpus, vectors, featurizers)
    from zoo.models.model import ZooModel

    return ZooModel.from_model_config(config)
