# Travelling salesman.
# `masksynth specs tsp` prints the rules and the mask arguments that the base brings.
name: tsp
base: tsp
