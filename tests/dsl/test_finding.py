import json

import pytest
import runoff


def test_a_folder_called_library_is_the_users_own(tmp_path):
    (folder := tmp_path / "library").mkdir()
    (folder / "mine.spec").write_text("model mine extends link_ratio\n")
    (folder / "blend.spec").write_text("stack blend\nmodels mine, mack\n")
    config = json.loads(runoff.compile(folder / "blend.spec")["blend.stack.json"])
    assert ([*config["specs"]], [*config["library"]]) == (["mine"], ["link_ratio"])


@pytest.mark.parametrize("name", ["chain_ladder", "ChainLadder"])
def test_the_chain_ladder_is_pointed_to_mack(tmp_path, name):
    (stack := tmp_path / "blend.spec").write_text(f"stack blend\nmodels link_ratio, {name}\n")
    for spec in (name, stack):
        with pytest.raises(runoff.RunoffError, match="hint: the chain ladder is `mack`"):
            runoff.check(spec)
