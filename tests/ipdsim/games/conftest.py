import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="game.txt"):
        (tmp_path / name).write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return tmp_path / name

    return write
