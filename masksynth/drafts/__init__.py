"""From a sentence to a checker that the user has confirmed, as a task of the engine.

In the order of the data: `like` reads the user's columns. The `dialogue` asks a model for drafts,
whose `replies` give a `setting` (the attributes) and code for the `panel`. The `sampler` makes up
`plans`, and the `search` finds those on which drafts differ. `choosing` picks one, `wording` puts
it to the user, and `answers` keeps what was said. `binding` fits the ranges of the spec that `runs`
writes. `edges` uses the same search for any spec.
"""
