import pytest

import zoo


@pytest.fixture
def create_file(tmp_path):
    def create_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return create_file


@pytest.fixture
def read_text(create_file):
    return lambda name, content, **options: list(zoo.read(create_file(name, content), **options))


@pytest.fixture
def parse_text(create_file):
    """Return the documents of a file without tokenizing them."""

    def parse_text(name, content, **options):
        return list(zoo.read_documents(create_file(name, content), tokenizer=None, **options))

    return parse_text
