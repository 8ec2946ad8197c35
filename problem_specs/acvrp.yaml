# Capacitated vehicle routing with directed costs.
# `masksynth specs acvrp` prints the rules and the mask arguments that the base brings.
name: acvrp
base: acvrp
