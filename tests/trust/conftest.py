import shutil

import pytest

from tests.lab import Lab
from tests.trust.authority import Authority
from tests.trust.scenes import FRAGILE, TAILS, copy_of


@pytest.fixture(scope="session")
def _stages(tmp_path_factory):
    """Made once and copied, since copying is many times quicker."""
    folder = tmp_path_factory.mktemp("stages")
    filed, failed = Lab(folder / "filed", "--template="), Lab(folder / "failed", "--template=")
    filed.study.file(filed.coin(code=FRAGILE))
    closed = copy_of(filed, folder / "closed")
    closed.study.run("coin")
    judged = copy_of(closed, folder / "judged")
    assert judged.study.adjudicate("coin").held
    assert not failed.judge(failed.coin(TAILS, ("replicates: 200", "replicates: 200, seed: 1"))).held
    return {"filed": filed, "closed": closed, "judged": judged, "failed": failed}


def _stage(name):
    @pytest.fixture(name=name)
    def stage(_stages, tmp_path):
        return copy_of(_stages[name], tmp_path / name)

    return stage


filed, closed, judged, failed = map(_stage, ("filed", "closed", "judged", "failed"))


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
