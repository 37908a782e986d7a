import pytest

from gateway.settings.speech import SpeechSettings
from gateway.speech.service import Speech
from tests.support.sound import FLEET


@pytest.fixture
async def speech_with():
    """Makes a `Speech` from settings, and closes it afterwards. Its notices are in `.notices`."""
    made = []

    def make(names=FLEET, **settings):
        notices = []
        # One thread: two that wait for each other crawl on a loaded machine.
        speech = Speech(SpeechSettings(**{"threads": 1} | settings), lambda: names, notices.append)
        speech.notices = notices
        made.append(speech)
        return speech

    yield make
    for speech in made:
        await speech.close()
