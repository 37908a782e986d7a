"""Errors that reach a client as `{"error": {"code", "message"}}`."""


class GatewayError(Exception):
    """Carries a stable code for programs and a message that names the cause and the next step."""

    status = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class BadInput(GatewayError):
    status = 400


class Unauthorized(GatewayError):
    status = 401


class Forbidden(GatewayError):
    status = 403


class NotFound(GatewayError):
    status = 404


class Conflict(GatewayError):
    status = 409


class TooLarge(GatewayError):
    status = 413


class TooOften(GatewayError):
    status = 429


class Unavailable(GatewayError):
    status = 503
