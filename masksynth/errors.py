"""The failures that users are told about without a traceback."""


class InputError(ValueError):
    """Bad input or usage. The message names the file, the field and the mend."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is not installed."""


class ProviderError(RuntimeError):
    """The LLM provider failed in a way that retries did not or cannot mend."""


class NoMaskError(RuntimeError):
    """No mask is cached, and search cannot express the spec's rules."""
