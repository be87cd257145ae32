import pytest

from tests.sources.probe.server import Server


@pytest.fixture
def server():
    server = Server()
    yield server
    server.stop()
