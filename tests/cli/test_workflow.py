import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from runoff.cli.main import main

EXAMPLES = Path(__file__).parents[2] / "examples"
TAYLOR_ASHE, EXPERIENCE = EXAMPLES / "taylor_ashe.csv", EXAMPLES / "experience.csv"


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def words_in(picture):
    return " ".join(ElementTree.parse(picture).getroot().itertext())


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("wide.spec").write_text("model wide extends credibility\nconst industry_sd = 50\n")
    sizes = np.linspace(1, 100, 200)
    outcomes = np.random.default_rng(1).poisson(2 * sizes)
    pd.DataFrame({"prediction": sizes, "outcome": outcomes}).to_csv("pairs.csv", index=False)


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(
    ("arguments", "status", "word"),
    [
        (["simulate", "link_ratio", TAYLOR_ASHE], 0, "ratio"),
        (["simulate", "changing_settlement", EXAMPLES / "triangle.csv"], 3, "absurd"),
        (["sbc", "credibility", EXPERIENCE, "--fits", 10, "--jobs", 1], 0, "log likelihood"),
        (
            ["sensitivity", "credibility", EXPERIENCE, "--vary", "industry_sd=5,20", "--jobs", 1],
            3,
            "industry_sd = 20",
        ),
        (["compare", "credibility", "wide.spec", EXPERIENCE, "--jobs", 1], 0, "ELPD"),
        (["calibrate", "pairs.csv"], 3, "correction"),
    ],
)
def test_each_check_gives_a_verdict_a_document_and_a_picture(arguments, status, word):
    shown, emitted = run(*arguments, "--out", "out"), run(*arguments, "--json")
    document = json.loads(emitted.stdout)
    assert (shown.exit_code, emitted.exit_code, document["passed"]) == (status, status, not status)
    assert shown.stdout.rstrip().endswith(document["verdict"])
    assert document == json.loads(Path("out", f"{arguments[0]}.json").read_text())
    assert word in shown.stdout
    assert word in words_in(Path("out", f"{arguments[0]}.svg"))


def test_fit_checks(tmp_path):
    done = run("fit", "link_ratio", TAYLOR_ASHE, "--checks", "--json", "--out", tmp_path / "run")
    checks = json.loads(done.stdout)["checks"]
    assert (done.exit_code, checks["passed"], checks["loo"]["observations"]) == (0, True, 45)
    assert set(checks["outcomes"]["paid"]["trend"]) == {"origin", "lag", "calendar"}
    assert "Residuals of paid" in words_in(tmp_path / "run" / "checks.svg")


def test_a_failed_fit_check_has_status_3():
    done = run("fit", "credibility", EXPERIENCE, "--checks", "--set", "industry_mean=4000")
    assert done.exit_code == 3
    assert "does not reproduce" in done.stdout


def test_rounds_in_other_processes_give_the_same_ranks():
    arguments = ["sbc", "credibility", EXPERIENCE, "--fits", 10, "--json", "--jobs"]
    assert run(*arguments, 2).stdout == run(*arguments, 1).stdout


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("name", ["a.svg", "a.png", "a.pdf", "a.json", "out/calibrate.svg"])
def test_a_check_replaces_its_own_file_and_no_other(name):
    path = Path(name)
    arguments = ["calibrate", "pairs.csv", "--out", path.parts[0]]
    assert run(*arguments).exit_code == 3
    first = path.read_bytes()
    assert (run(*arguments).exit_code, path.read_bytes()) == (3, first)
    mine = first.replace(b"Mean", b"Average") if path.suffix == ".svg" else b'{"passed": true}'
    path.write_bytes(mine)
    refused = run(*arguments)
    assert (refused.exit_code, path.read_bytes()) == (1, mine)
    assert "would be lost" in refused.stderr


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize("command", ["sbc", "sensitivity", "simulate", "compare credibility"])
def test_a_file_in_the_way_is_refused_before_the_data_are_read(command):
    Path("mine.png").write_bytes(b"a photograph")
    done = run(*command.split(), "wide.spec", "absent.csv", "--out", "mine.png")
    assert "would be lost" in done.stderr


@pytest.mark.usefixtures("inputs")
def test_fake_data_in_a_folder_replace_only_fake_data():
    arguments = ["simulate", "credibility", EXPERIENCE, "--out"]
    assert [run(*arguments, "out").exit_code for _ in range(2)] == [0, 0]
    Path("simulated.csv").write_text("real")
    assert (run(*arguments, ".").exit_code, Path("simulated.csv").read_text()) == (1, "real")
