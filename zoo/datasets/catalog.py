"""The corpora that are known by name: their credits, licences, files and checksums."""

# A checksum does not fit on one line with its file name.
# ruff: noqa: E501

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from importlib.resources.abc import Traversable

from zoo.errors import ZooError
from zoo.utils.download import fetch_file

_GITHUB = "https://raw.githubusercontent.com"
_NLTK = f"{_GITHUB}/nltk/nltk_data/gh-pages/packages/corpora"
_CROSSNER = f"{_GITHUB}/zliucr/CrossNER/2e7ba2a7798c961e3f29fbc51252c5a8d40224bf/ner_data"


@dataclass(frozen=True, kw_only=True)
class NamedCorpus:
    """The licence of a corpus, its default target column, and the files of each split."""

    description: str
    licence: str
    credit: str
    target: str
    # A corpus without "train" is for evaluation only.
    splits: Mapping[str, Sequence[str]]
    # Relative to `ZOO_DATA` or the cache. `None` for the bundled sample.
    directory: str | None
    # The base URL of the files, or of the zip archive that contains them.
    url: str | None = None
    archive: str | None = None
    # The SHA-256 of each download, by file name.
    checksums: Mapping[str, str] = field(default_factory=dict)
    format: str | None = None
    columns: str | None = None

    def files(self, split: str) -> list[Traversable]:
        """Return the files of `split`, downloading missing ones. An archive is not extracted."""
        names = self.splits.get(split, ())
        if self.directory is None:
            return [resources.files("zoo_sample") / name for name in names]
        paths = [
            fetch_file(self.directory, name, f"{self.url}/{name}", f"sha256:{self.checksums[name]}")
            if self.url
            else fetch_file(self.directory, name, None, None)
            for name in ([self.archive] if self.archive else names)
        ]
        if not self.archive:
            return list(paths)
        try:
            root = zipfile.Path(paths[0]) / paths[0].stem
        except (zipfile.BadZipFile, OSError) as error:
            raise ZooError(f"Cannot read {paths[0]}: {error}") from None
        return [root / name for name in names]


def _name_splits(**filenames: str) -> dict[str, list[str]]:
    return {split: [filename] for split, filename in filenames.items()}


def _describe_treebank(
    name: str, prefix: str, description: str, licence: str, **checksums: str
) -> NamedCorpus:
    """Describe a UD treebank. `checksums` has the SHA-256 of each split."""
    filenames = {split: f"{prefix}-ud-{split}.conllu" for split in checksums}
    return NamedCorpus(
        description=f"{description} (Universal Dependencies 2.16)",
        licence=licence,
        credit=f"The contributors to UD_{name}",
        target="upos",
        splits=_name_splits(**filenames),
        directory=f"ud-{name.lower()}",
        format="conllu",
        url=f"{_GITHUB}/UniversalDependencies/UD_{name}/r2.16",
        checksums={filenames[split]: checksum for split, checksum in checksums.items()},
    )


def _describe_conll2002(prefix: str, language: str, credit: str) -> NamedCorpus:
    return NamedCorpus(
        description=f"{language} news with named entities",
        licence="Research use only: see the README in the archive",
        credit=f"{credit}, for the CoNLL-2002 shared task (Tjong Kim Sang 2002)",
        target="ner",
        splits=_name_splits(train=f"{prefix}.train", dev=f"{prefix}.testa", test=f"{prefix}.testb"),
        directory="conll2002",
        url=_NLTK,
        archive="conll2002.zip",
        checksums={
            "conll2002.zip": "64440e49236d0d393e08e0b266284966d68e2d2a82a50cc41b8e96d98c03b5c8",
        },
        format="conll",
        columns="tokens,xpos,ner",
    )


def _describe_crossner(domain: str, topic: str, **checksums: str) -> NamedCorpus:
    """Describe a domain of CrossNER. `checksums` has the SHA-256 of each split."""
    return NamedCorpus(
        description=f"English Wikipedia on {topic}, with domain-specific entity types",
        licence="MIT",
        credit="CrossNER (Liu et al. 2021)",
        target="ner",
        splits={split: [f"{split}.txt"] for split in checksums},
        directory=f"crossner-{domain}",
        url=f"{_CROSSNER}/{domain}",
        checksums={f"{split}.txt": checksum for split, checksum in checksums.items()},
        format="conll",
        columns="tokens,ner",
    )


def _list_wsj_files(first: int, last: int) -> list[str]:
    return [f"wsj_{number:04}.dp" for number in range(first, last + 1)]


CORPORA = {
    "sample": NamedCorpus(
        description="A small bundled English sample, for demos and tests",
        licence="MIT",
        credit="Model-written and model-labelled for this project",
        target="upos",
        splits=_name_splits(train="train.conllu", dev="dev.conllu", test="test.conllu"),
        directory=None,
        format="conllu",
    ),
    "ud-english-ewt": _describe_treebank(
        "English-EWT",
        "en_ewt",
        "English web text",
        "CC BY-SA 4.0",
        train="3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b",
        dev="531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6",
        test="e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd",
    ),
    "ud-english-gum": _describe_treebank(
        "English-GUM",
        "en_gum",
        "English in many genres, for evaluation only",
        "CC BY-NC-SA 4.0",
        dev="581997015a2d878ad49619032d265a9753e1b6b03d75ca18b04a00bb9ee8991d",
        test="fe95c0e744f81cdf2a307ce522604ecc05cd359c7c6d1abaa3a46c85d024f34c",
    ),
    "ud-turkish-imst": _describe_treebank(
        "Turkish-IMST",
        "tr_imst",
        "Turkish news and fiction",
        "CC BY-NC-SA 4.0",
        train="8d8b8b581dab9362e6f2e4328aef77b9fabec1d189a199e320ba136710c7bd83",
        dev="3bdaab362b7a9af7cbf8944aee5c1c1d077970ad4bcafcf23c5c062d4cf93801",
        test="fc9269bd598489b942a025b678779557266ce0c054a843e47c7db386d76d6459",
    ),
    "ud-vietnamese-vtb": _describe_treebank(
        "Vietnamese-VTB",
        "vi_vtb",
        "Vietnamese news",
        "CC BY-SA 4.0",
        train="1df180722db99b724f7368aca50597133bee28606de3394cd8d12a57da89978d",
        dev="0b779257b9225575b3b30e15d64cc4ef9945a77f8cceb9f92d794b483a2752dd",
        test="abc1b0ea98661bbb494a8c0da123ba2fe1a3ef71322c380fe66468884d9b4285",
    ),
    "dependency-treebank": NamedCorpus(
        description="Wall Street Journal text with Penn tags and unlabelled trees",
        licence="Penn Treebank sample, non-commercial use",
        credit="The Penn Treebank (Marcus, Santorini and Marcinkiewicz 1993), as sampled by NLTK",
        target="xpos",
        splits={
            "train": _list_wsj_files(1, 100),
            "dev": _list_wsj_files(101, 150),
            "test": _list_wsj_files(151, 199),
        },
        directory="dependency-treebank",
        url=_NLTK,
        archive="dependency_treebank.zip",
        format="dp",
        columns="tokens,xpos,heads",
        checksums={
            "dependency_treebank.zip": "0df483999f1391f32b141d6047d8ce19efd0a5a3e63ca019bfc4af8530f51fbd",
        },
    ),
    "conll2000": NamedCorpus(
        description="Wall Street Journal text with chunks",
        licence="None stated",
        credit="The CoNLL-2000 shared task (Tjong Kim Sang and Buchholz 2000)",
        target="chunks",
        splits={"train": ["train.txt"], "test": ["test.txt"]},
        directory="conll2000",
        url=_NLTK,
        archive="conll2000.zip",
        checksums={
            "conll2000.zip": "01e65164f268366e7caa0db92332a1955d081908c87016e2c7640c3c5279b7cd",
        },
        format="conll",
        columns="tokens,xpos,chunks",
    ),
    "conll2002-es": _describe_conll2002(
        "esp", "Spanish", "Labelled at UPC and the University of Barcelona"
    ),
    "conll2002-nl": _describe_conll2002("ned", "Dutch", "Labelled at the University of Antwerp"),
    "conll2003": NamedCorpus(
        description="English news with named entities; you supply the files",
        licence="Reuters text, free for research on application",
        credit="The CoNLL-2003 shared task (Tjong Kim Sang and De Meulder 2003)",
        target="ner",
        splits=_name_splits(train="eng.train", dev="eng.testa", test="eng.testb"),
        directory="conll2003",
    ),
    "wnut17": NamedCorpus(
        description="English social media with rare and emerging entities",
        licence="CC BY 4.0",
        credit="The WNUT 2017 shared task (Derczynski, Nichols, van Erp and Limsopatham 2017)",
        target="ner",
        splits=_name_splits(
            train="wnut17train.conll", dev="emerging.dev.conll", test="emerging.test.annotated"
        ),
        directory="wnut17",
        url=f"{_GITHUB}/leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603",
        checksums={
            "emerging.dev.conll": "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8",
            "emerging.test.annotated": "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0",
            "wnut17train.conll": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
        },
        format="conll",
        columns="tokens,ner",
    ),
    "crossner-ai": _describe_crossner(
        "ai",
        "artificial intelligence",
        train="484217a660f52927bd5157507c22fc103b36306364329f62f80fc8acb897b187",
        dev="b47ffda6de5901a454a873feac1bebe782e54ce7edf9deb729cab3d769212eee",
        test="7595ad386e0a98067100fe47f86811b38867a236011fee97cfaa90f778c37bcf",
    ),
    "crossner-music": _describe_crossner(
        "music",
        "music",
        train="3774c38e0ebbeb4b98dbfae137071e4911e8764cdb7f247599009841f68d9fb5",
        dev="e256f1949df52a61a3bb60095a0f41c1060843f1014b0f3d22d8371611b72e78",
        test="c66e345f959ac65593f76c6b1bd8c6d75f2a6f0bc197389b2e6700d101fd094c",
    ),
    "crossner-politics": _describe_crossner(
        "politics",
        "politics",
        train="1d8be31abb58463349496fe21b13d70114cf015294a9ff9cce77af9b83e8aa84",
        dev="4f1f30eb832f4c5fe474f67ca45e875d863bddf0bbe432262d272ef13639fa8f",
        test="05cadc5e129d394f7f92b4a052cf4b6ea4c60878d32a833e500cf046c297455f",
    ),
    "btc": NamedCorpus(
        description="English tweets with named entities",
        licence="CC BY 4.0",
        credit="The Broad Twitter Corpus (Derczynski, Bontcheva and Roberts 2016)",
        target="ner",
        splits=_name_splits(train="btc.train", dev="btc.dev", test="btc.test"),
        directory="btc",
        url=f"{_GITHUB}/GateNLP/broad_twitter_corpus/0c45ef7b1924a6b8115bceab388781590b1b553a"
        "/train_dev_test_conll",
        checksums={
            "btc.dev": "9f7d33bcd195cecf9767357a5f1fe0ba879af6c55ebb68b8e846bff23c4e7fa5",
            "btc.test": "3bd2387dfc98ebc9d8b77d8b9c59826262e9beadce71ce8edde272821b9c87c8",
            "btc.train": "2117732e744d8f1692786c7ebb919c52dadd406f082b43fe1e625a51f2cadd0f",
        },
        format="conll",
        columns="tokens,ner",
    ),
    "re-docred": NamedCorpus(
        description="English Wikipedia with named entities, times and numbers",
        licence="MIT",
        credit="Re-DocRED (Tan et al. 2022), after DocRED (Yao et al. 2019)",
        target="ner",
        # Only the dev and test files are pinned. The dev file serves as training data.
        splits=_name_splits(train="dev_revised.json", test="test_revised.json"),
        directory="re-docred",
        url=f"{_GITHUB}/tonytan48/Re-DocRED/ccfb54f5ddf5836027c87badda10f6dfc56efaac/data",
        checksums={
            "dev_revised.json": "051ee1d057204a5d08ef5502beacdadf191245b5eaf0e29ec2c607cf002c016f",
            "test_revised.json": "ea673b7ef91e16510d7eb88863d3903e47318dc5653ef361266f27ae3b84723c",
        },
    ),
    "uner-english-ewt": NamedCorpus(
        description="The dev and test text of EWT with named entities, for evaluation only",
        licence="CC BY-SA 4.0",
        credit="Universal NER (Mayhew et al. 2024)",
        target="ner",
        splits=_name_splits(dev="en_ewt-ud-dev.iob2", test="en_ewt-ud-test.iob2"),
        directory="uner-english-ewt",
        url=f"{_GITHUB}/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4",
        checksums={
            "en_ewt-ud-dev.iob2": "0cafd881cf31d39897b6d588420fab8fbbe4423d271725c59921ac9dd49c0713",
            "en_ewt-ud-test.iob2": "821ad826d5f503ac03b4edc3fbc2174f21fbb005ec25863caf2051c434616d6e",
        },
    ),
}
