# Travelling salesman with directed costs.
# `masksynth specs atsp` prints the rules and the mask arguments that the base brings.
name: atsp
base: atsp
