import pytest

from tests.reviews.service import PASSWORD, Service


@pytest.fixture
def service(monkeypatch):
    pytest.importorskip("openreview")
    monkeypatch.setenv("OPENREVIEW_USERNAME", "invented")
    monkeypatch.setenv("OPENREVIEW_PASSWORD", PASSWORD)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    service = Service()
    yield service
    service.shutdown()
    service.server_close()


@pytest.fixture
def extract(service, tmp_path, monkeypatch):
    """Runs the command in this process, with no pause between requests."""
    from click.testing import CliRunner

    from probes.reviews.__main__ import extract

    monkeypatch.setattr("probes.reviews.service.SECONDS_BETWEEN", 0)

    def run(venue, *options, folder=tmp_path / "out", status=0):
        result = CliRunner().invoke(
            extract, [venue, str(folder), "--url", service.url, *options], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result.output

    return run
