"""What can go wrong between a recording and its text."""


class SpeechError(Exception):
    """`code` is for programs; `message` names the cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class BadAudio(SpeechError):
    """The audio is empty or cannot be decoded."""

    def __init__(self, message: str) -> None:
        super().__init__("bad_audio", message)


class AudioTooLong(SpeechError):
    """The audio is past the limit of size or of length."""

    def __init__(self, message: str) -> None:
        super().__init__("audio_too_long", message)


class SpeechUnavailable(SpeechError):
    """The audio may be fine, but nothing can transcribe it now."""

    def __init__(self, message: str) -> None:
        super().__init__("speech_unavailable", message)
