import pytest
from harness import servers


@pytest.fixture(scope="module")
def clusters(tmp_path_factory):
    with servers.two_clusters(tmp_path_factory.mktemp("clusters")) as running:
        yield running


@pytest.fixture
def moto(tmp_path):
    with servers.moto(tmp_path) as endpoint:
        yield endpoint
