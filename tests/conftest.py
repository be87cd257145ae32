import os

import pytest

from tests.lab import ROOT, Lab


@pytest.fixture(autouse=True, scope="session")
def _own_git_configuration(tmp_path_factory):
    config = tmp_path_factory.mktemp("git") / "config"
    config.write_text(
        "[user]\nname = Test Lab\nemail = lab@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("GIT_")]:
            patch.delenv(name)
        patch.setenv("GIT_CONFIG_GLOBAL", str(config))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        yield


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "study")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which may not be copied into this repository."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("The papers' released data are not beside the repository, in ../shared.")
    return folder
