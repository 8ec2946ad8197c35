# Capacitated vehicle routing with open routes.
# `masksynth specs ocvrp` prints the rules and the mask arguments that the base brings.
name: ocvrp
base: ocvrp
