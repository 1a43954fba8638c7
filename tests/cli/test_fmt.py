import pytest
import runoff
from click.testing import CliRunner
from runoff.cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, ["fmt", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def messy(tmp_path):
    path = tmp_path / "my specs" / "messy.spec"
    path.parent.mkdir()
    path.write_text("x~normal(0,1)")
    return path


def test_check_fails_until_the_file_is_laid_out(messy):
    checked = run("--check", messy)
    assert (checked.exit_code, messy.read_text()) == (1, "x~normal(0,1)")
    assert "messy.spec" in checked.stderr
    assert (run(messy).exit_code, messy.read_text()) == (0, "x ~ normal(0, 1)\n")
    assert run("--check", messy).exit_code == 0


def test_a_folder_is_searched(messy, tmp_path):
    assert runoff.fmt(tmp_path) == [messy]
    assert runoff.fmt(tmp_path) == []


def test_a_folder_without_specs_does_not_pass(tmp_path):
    result = run("--check", tmp_path)
    assert result.exit_code == 1
    assert "no .spec file" in result.stderr


def test_syntax_errors_are_all_shown_and_nothing_is_written(messy):
    for name in "ab":
        messy.with_stem(name).write_text("x = (1")
    result = run(messy.parent)
    assert (result.exit_code, messy.read_text()) == (1, "x~normal(0,1)")
    assert "a.spec:1:5" in result.stderr
    assert "b.spec:1:5" in result.stderr
