"""A regular package, since a dependency of rl4co installs a `tests` that would hide this one."""
