# Orienteering: the most prize within a distance budget.
# `masksynth specs op` prints the rules and the mask arguments that the base brings.
name: op
base: op
