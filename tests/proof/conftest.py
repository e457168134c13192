import pytest

from support.faults import build_refuser


@pytest.fixture(scope="session")
def refuser(tmp_path_factory):
    return build_refuser(tmp_path_factory.mktemp("refuser"))
