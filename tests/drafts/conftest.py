from tests.drafts.scripts import short_search  # noqa: F401
