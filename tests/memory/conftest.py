import pytest

from tests.support.memories import WORDS_ONLY, running


@pytest.fixture
async def memories(tmp_path):
    """A store with no model."""
    async with running(tmp_path, WORDS_ONLY) as store:
        yield store
