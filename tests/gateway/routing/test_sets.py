import pytest

from tests.benchmarks.routing import SETS, score


@pytest.mark.parametrize("path", SETS, ids=lambda path: path.stem)
def test_labelled_utterances(path):
    result = score(path)
    assert result.wrong_agent == 0, result.unacceptable
    assert len(result.unacceptable) <= 0.01 * result.total, result.unacceptable
    assert result.best >= 0.94 * result.total, result.second_best
