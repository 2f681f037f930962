"""Salt's exceptions."""

from __future__ import annotations

from typing import Any


class SaltException(Exception):
    def __init__(self, message: Any = "") -> None:
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    """A function ran, and failed. The message is shown without a traceback."""

    def __init__(self, message: Any = "", info: Any = None) -> None:
        self.error, self.info = str(message), info
        self.strerror_without_changes = self.error
        super().__init__(f"{message}\nAdditional info follows:\n\n{info}" if info else message)


class CommandNotFoundError(SaltException):
    """A program that a function needs is missing."""


class SaltInvocationError(SaltException, TypeError):
    """A function was given wrong arguments."""


class ArgumentValueError(CommandExecutionError):
    """An argument has a wrong value."""


class CheckError(CommandExecutionError):
    """A check failed."""


class SaltRenderError(SaltException):
    """A template cannot be rendered."""

    def __init__(self, message: Any = "", line_num: int | None = None, buf: str = "", **_: Any) -> None:
        super().__init__(message)
        self.error, self.line_num, self.buffer = str(message), line_num, buf


class SaltClientError(SaltException):
    """A client cannot publish."""


class SaltConfigurationError(SaltException):
    """A setting is wrong."""


class SaltRunnerError(SaltException):
    """A runner failed."""


class SaltWheelError(SaltException):
    """A wheel function failed."""


class SaltMasterError(SaltException):
    """The server has a fault."""


class MinionError(SaltException):
    """An agent has a fault."""


class LoaderError(SaltException):
    """A module cannot be loaded."""


class PkgParseError(SaltException):
    """A package manager's output cannot be read."""


class FileLockError(SaltException):
    """A file cannot be locked."""

    def __init__(self, message: Any = "", time_start: float | None = None) -> None:
        super().__init__(message)
        self.time_start = time_start


class GitLockError(SaltException):
    """A git remote cannot be locked."""

    def __init__(self, errno: int, message: Any = "") -> None:
        super().__init__(message)
        self.errno = errno


class SaltClientTimeout(SaltException):
    """A job's agents took too long."""

    def __init__(self, message: Any = "", jid: str | None = None) -> None:
        super().__init__(message)
        self.jid = jid


class AuthenticationError(SaltException):
    """A caller is not known."""


class AuthorizationError(SaltException):
    """A caller is not allowed."""


class SaltTimeoutError(SaltException):
    """Something took too long."""


class SaltReqTimeoutError(SaltTimeoutError):
    """A request took too long."""


class TimeoutError(SaltException):
    """An operation took too long."""


class NotImplemented(SaltException):
    """A feature is missing."""


class SaltSystemExit(SystemExit):
    def __init__(self, code: int = 0, msg: str | None = None) -> None:
        super().__init__(code)
        self.message = msg


class MasterExit(SystemExit):
    """The server should stop."""


class LoggingRuntimeError(RuntimeError):
    """Logging cannot be set up."""


class SaltCloudException(SaltException):
    """A cloud provider failed."""


class SaltCloudSystemExit(SaltCloudException):
    def __init__(self, message: Any = "", exit_code: int = 1) -> None:
        super().__init__(message)
        self.exit_code = exit_code


# The rest differ only in name. They are listed by base, each base before its use.
for _base, _names in {
    "SaltException": """EauthAuthenticationError FileserverConfigError GitRemoteError InvalidKeyError MissingSmb NxosError
        PublishError SaltCacheError SaltDaemonNotRunning SaltDeserializationError SaltMasterUnresolvableError SaltNoMinionsFound
        SaltSyndicMasterError TemplateError TimedProcTimeoutError TokenAuthenticationError UnsupportedAlgorithm""",
    "CommandExecutionError": "CodePageError InvalidConfigError InvalidEntityError VMwareSaltError",
    "NxosError": "NxosCliError NxosClientError NxosRequestNotSupported",
    "SaltCloudException": "SaltCloudConfigError SaltCloudExecutionFailure SaltCloudExecutionTimeout SaltCloudNotFound SaltCloudPasswordError",
    "VMwareSaltError": """VMwareApiError VMwareConnectionError VMwareNotFoundError VMwareObjectExistsError VMwareObjectNotFoundError
        VMwareObjectRetrievalError VMwarePowerOnError VMwareRuntimeError VMwareSystemError VMwareVmCreationError VMwareVmRegisterError""",
    "VMwareApiError": "VMwareFileNotFoundError",
    "VMwareObjectRetrievalError": "VMwareMultipleObjectsError",
}.items():
    globals().update({_name: type(_name, (globals()[_base],), {"__module__": __name__}) for _name in _names.split()})


def get_error_message(error: BaseException) -> Any:
    return error.args[0] if error.args else ""
