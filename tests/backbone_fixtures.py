"""Tiny random checkpoints in Hugging Face's layout, and a NumPy reference implementation."""

import json
import string
from functools import cache

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
WIDTH, HEAD_COUNT, LAYER_COUNT, WINDOW_SIZE = 16, 2, 4, 48
_WHOLE_WORDS = ("the", "cat", "sat")
_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "é"
_BERT_MODULES = (
    "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
)
_DISTILBERT_MODULES = (
    "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm"
)


def create_tokenizer_json(family):
    """WordPiece, byte-level BPE without a prefix space, or Unigram, as the real families have."""
    if "roberta" not in family:
        specials = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
        tokens = [*specials, *_WHOLE_WORDS, *_CHARACTERS, *(f"##{c}" for c in _CHARACTERS)]
        model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
        model |= {"max_input_chars_per_word": 1000}
        normalizer = {"type": "BertNormalizer", "clean_text": True, "lowercase": False}
        normalizer |= {"handle_chinese_chars": True, "strip_accents": None}
        pre_tokenizer = {"type": "BertPreTokenizer"}
    elif family == "roberta":
        specials = ["<s>", "<pad>", "</s>", "<unk>"]
        alphabet = map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])
        tokens = [*specials, *alphabet, "Ġt", "Ġth", "Ġthe"]
        model = {"type": "BPE", "merges": ["Ġ t", "Ġt h", "Ġth e"]}
        normalizer = None
        pre_tokenizer = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    else:
        specials = ["<s>", "<pad>", "</s>", "<unk>"]
        tokens = [*specials, "▁", *(f"▁{word}" for word in _WHOLE_WORDS), *_CHARACTERS]
        model = {"type": "Unigram", "unk_id": 3, "vocab": [[token, -1.0] for token in tokens]}
        normalizer = None
        metaspace = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
        pre_tokenizer = {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, metaspace],
        }
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return json.dumps(
        {
            "version": "1.0",
            # Published files have such settings, and they must not apply.
            "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0},
            "added_tokens": [
                {"id": index, "content": token, "special": True, **flags}
                for index, token in enumerate(specials)
            ],
            "normalizer": normalizer,
            "pre_tokenizer": pre_tokenizer,
            "post_processor": {
                "type": "BertProcessing",
                "cls": [specials[0], 0],
                "sep": [specials[2], 2],
            },
            "model": {"vocab": {token: index for index, token in enumerate(tokens)}} | model,
        }
    )


def list_layer_modules(family, index):
    if family == "distilbert":
        return [f"transformer.layer.{index}.{name}" for name in _DISTILBERT_MODULES.split()]
    return [f"encoder.layer.{index}.{name}" for name in _BERT_MODULES.split()]


@cache
def create_tensors(family, seed=0):
    rng = np.random.default_rng(seed)
    position_count = WINDOW_SIZE + 2 * ("roberta" in family)
    shapes = {
        "embeddings.word_embeddings": (300, WIDTH),
        "embeddings.position_embeddings": (position_count, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    if family != "distilbert":
        shapes["embeddings.token_type_embeddings"] = (2, WIDTH)
    layer_shapes = [(WIDTH, WIDTH)] * 4 + [(WIDTH,), (40, WIDTH), (WIDTH, 40), (WIDTH,)]
    for index in range(LAYER_COUNT):
        shapes |= zip(list_layer_modules(family, index), layer_shapes, strict=True)
    tensors = {}
    for module, shape in shapes.items():
        tensors[f"{module}.weight"] = rng.normal(len(shape) == 1, 0.2, shape).astype(np.float32)
        if not module.endswith("_embeddings"):
            tensors[f"{module}.bias"] = rng.normal(0, 0.1, shape[0]).astype(np.float32)
    return tensors


def write_checkpoint(directory, family="bert", seed=0, **overrides):
    """Write a checkpoint of `family`, with `overrides` in its config, and return `directory`."""
    directory.mkdir(parents=True, exist_ok=True)
    tensors = create_tensors(family, seed)
    keys = ("hidden_size", "num_attention_heads", "num_hidden_layers")
    keys = ("dim", "n_heads", "n_layers") if family == "distilbert" else keys
    config = dict(zip(keys, (WIDTH, HEAD_COUNT, LAYER_COUNT), strict=True)) | {
        "model_type": family,
        "pad_token_id": 1,
        "max_position_embeddings": len(tensors["embeddings.position_embeddings.weight"]),
    }
    (directory / "config.json").write_text(json.dumps(config | overrides))
    (directory / "tokenizer.json").write_text(create_tokenizer_json(family))
    (directory / "README.md").write_text("---\nlanguage: en\nlicense: apache-2.0\n---\n")
    prefix = family.removeprefix("xlm-")
    prefixed = {f"{prefix}.{name}": array for name, array in tensors.items()}
    save_file(prefixed, directory / "model.safetensors")
    return directory


def compute_reference_states(family, subword_ids):
    """The states `(layers + 1, subwords, width)` of one window, in float64."""
    tensors = {name: array.astype(float) for name, array in create_tensors(family).items()}

    def apply_linear(inputs, module):
        return inputs @ tensors[f"{module}.weight"].T + tensors[f"{module}.bias"]

    def normalize(inputs, module):
        standardized = (inputs - inputs.mean(-1, keepdims=True)) / inputs.std(-1, keepdims=True)
        return standardized * tensors[f"{module}.weight"] + tensors[f"{module}.bias"]

    positions = np.arange(len(subword_ids)) + 2 * ("roberta" in family)
    total = tensors["embeddings.word_embeddings.weight"][subword_ids]
    total += tensors["embeddings.position_embeddings.weight"][positions]
    total += tensors.get("embeddings.token_type_embeddings.weight", [0])[0]
    states = [normalize(total, "embeddings.LayerNorm")]
    for index in range(LAYER_COUNT):
        *attention, mixing, first_norm, up, down, second_norm = list_layer_modules(family, index)
        heads = [np.split(apply_linear(states[-1], module), HEAD_COUNT, 1) for module in attention]
        attended = [
            softmax(query @ key.T / np.sqrt(WIDTH / HEAD_COUNT), axis=1) @ value
            for query, key, value in zip(*heads, strict=True)
        ]
        middle = normalize(states[-1] + apply_linear(np.hstack(attended), mixing), first_norm)
        hidden = apply_linear(middle, up)
        hidden *= (1 + erf(hidden / np.sqrt(2))) / 2
        states.append(normalize(middle + apply_linear(hidden, down), second_norm))
    return np.stack(states)
