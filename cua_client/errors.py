"""Each error has a stable code, and a message that names the cause and the next step."""


class CuaError(Exception):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class DriverUnavailable(CuaError):
    """The driver is missing, does not start or does not answer. Nothing was done."""


class Refused(CuaError):
    """The driver, or a rule, said no."""


class ActionUncertain(CuaError):
    """An action was sent and its effect is not known. It is never sent again."""
