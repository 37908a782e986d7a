import pytest


@pytest.fixture
def gateway(practice):
    """The practice gateway, with no memories."""
    for memory in practice.get("/api/memories", limit=500):
        practice.http.delete(f"/api/memories/{memory['id']}")
    return practice
