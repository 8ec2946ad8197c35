"""The engine that has a model write code, whatever the code is for. `task.py` is its one seam.

In the order of the data: `runs` takes a task and its `settings`, and starts one of the
`strategies`, or a plug-in with a `session`. That fills `prompts`, and gives them to the `engine`.
`queries` gets the `replies`, with money from the `ledger`. The task evaluates each candidate. All
goes to the `log`, from which the `summary` and the `report` follow.
"""
