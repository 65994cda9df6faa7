"""Times a token classifier in `transformers` on one thread, in CPU seconds.

python benchmarks/transformers_peer.py {predict,train} BACKBONE < SENTENCES.json

It imports nothing from the zoo, so that it can run in an environment of its own.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

LABEL_COUNT = 17
BATCH_SIZE = 16


def main() -> None:
    mode, backbone = sys.argv[1:]
    torch.set_num_threads(1)
    tokenizer = AutoTokenizer.from_pretrained(backbone, add_prefix_space=True)
    model = AutoModelForTokenClassification.from_pretrained(backbone, num_labels=LABEL_COUNT)
    model.train(mode == "train")
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-5, fused=True)

    def run_batch(batch: list[list[str]]) -> None:
        inputs = tokenizer(batch, is_split_into_words=True, padding=True, return_tensors="pt")
        if mode == "predict":
            with torch.inference_mode():
                model(**inputs).logits.argmax(-1)
        else:
            model(**inputs, labels=inputs["input_ids"] % LABEL_COUNT).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    # Sorting minimizes padding, which is the best case for this peer.
    sentences = sorted(
        json.load(sys.stdin), key=lambda words: len(tokenizer.tokenize(" ".join(words)))
    )
    run_batch(sentences[:2])
    start = time.process_time()
    for index in range(0, len(sentences), BATCH_SIZE):
        run_batch(sentences[index : index + BATCH_SIZE])
    print(time.process_time() - start)


if __name__ == "__main__":
    main()
