from tests.support.spec_files import write_spec  # noqa: F401
