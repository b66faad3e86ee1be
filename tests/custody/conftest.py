import pytest


@pytest.fixture
def committed(transactional_db, cast):
    """The cast, in a lab whose transactions really commit."""
    return cast
