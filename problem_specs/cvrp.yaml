# Capacitated vehicle routing.
# `masksynth specs cvrp` prints the rules and the mask arguments that the base brings.
name: cvrp
base: cvrp
