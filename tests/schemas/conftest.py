import logging

import pytest


@pytest.fixture
def without_logs():
    """The tracebacks that gRPC logs hold messages, which would look like a leak."""
    logging.disable()
    yield
    logging.disable(logging.NOTSET)
