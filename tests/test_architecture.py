import ast
import inspect
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
LAYERS = ["dsl", "backends", "runner", "cli"]


def sources():
    return [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]


def imported(path):
    """The top-level folder or outside package of each import."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            yield [*base, *(node.module or node.names[0].name).split(".")][0]


def test_imports_point_one_way():
    for path in sources():
        layer = path.relative_to(ROOT).parts[0]
        barred = {"runoff", *LAYERS[LAYERS.index(layer) + 1 :]}
        barred |= {"numpy", "pandas", "scipy"} if layer == "dsl" else set()
        assert not barred & set(imported(path)), path


def test_every_package_is_listed_for_the_wheel():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(["runoff", *path.parent.relative_to(ROOT).parts]) for path in sources()}
    assert found | {"runoff"} == set(listed)


@pytest.mark.parametrize(
    "arguments",
    ["--help", "models", "check state_space next_year", "compile state_space --to stan --to pymc"],
)
def test_commands_that_touch_no_data_import_no_numerics(arguments):
    script = (
        "import sys; from runoff.cli.main import main; main(standalone_mode=False);"
        "sys.exit(sorted({'numpy', 'pandas', 'pymc', 'nutpie', 'scipy'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments.split()], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout


def test_every_command_is_also_a_function():
    import runoff
    from runoff.cli.main import COMMANDS

    assert all(callable(getattr(runoff, name)) for name in COMMANDS if name != "lsp")


def test_a_flag_and_its_keyword_have_one_default():
    import runoff
    from runoff.cli.main import COMMANDS, main

    compared = 0
    for name in {*COMMANDS} - {"lsp"}:
        keywords = inspect.signature(getattr(runoff, name)).parameters
        for flag in main.get_command(None, name).params:
            if flag.name in keywords and type(default := keywords[flag.name].default) in (int, str):
                assert flag.default in (default, [default]), (name, flag.name)
                compared += 1
    assert compared > 25


def test_the_editor_knows_each_function_that_a_spec_may_call():
    from runoff.cli.language_server.glossary import FUNCTIONS
    from runoff.dsl.checking.values import CALLABLE

    assert {*FUNCTIONS} == {*CALLABLE}
