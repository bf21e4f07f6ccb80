"""``ipdsim sweep``."""

import pytest


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "study.toml"
    path.write_text('players = ["tft"]\nmethods = ["exact"]\n[axes]\nnoise = [0, 0.1]\n')
    return path


def test_it_writes_tables_and_a_picture(cli, study, tmp_path):
    finished = cli("sweep study.toml --out a/b --workers 1 --json")
    assert [row["CC"] for row in finished.data["rows"]] == pytest.approx([1, 0.25])
    names = {path.name for path in (tmp_path / "a/b").glob("[!.]*")}
    assert names == {"results.parquet", "results.csv", "results.png", "study.json"}
    assert (tmp_path / "a/b/results.png").read_bytes().startswith(b"\x89PNG")


def test_a_mistyped_key_is_refused_before_a_folder_is_made(cli, study, tmp_path):
    study.write_text(study.read_text().replace("noise", "nosie"))
    assert "Did you mean 'noise'?" in cli("sweep study.toml --out out").refusal()
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep missing.toml --out out", "missing.toml"),
        ("sweep study.toml --out out --workers 0", "workers must be at least 1"),
        ("sweep study.toml --out study.toml", "cannot be written"),
    ],
)
def test_refusals(cli, study, line, message):
    assert message in cli(line).refusal()


def test_a_study_with_no_answer_at_all_says_why_and_fails(cli, study):
    study.write_text(study.read_text().replace("exact", "closure"))
    finished = cli("sweep study.toml --out out --workers 1")
    assert finished.status == 3
    assert "closure is defined for" in finished.out


def test_a_broken_pipe_that_is_not_the_output_is_reported(cli, monkeypatch):
    def broken(*_, **__):
        raise BrokenPipeError

    monkeypatch.setattr("ipdsim.sweep", broken)
    finished = cli("sweep study.toml --out results")
    assert (finished.status, "BrokenPipeError" in finished.err) == (70, True)
