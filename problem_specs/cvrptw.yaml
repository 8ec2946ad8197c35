# Capacitated vehicle routing with time windows.
# `masksynth specs cvrptw` prints the rules and the mask arguments that the base brings.
name: cvrptw
base: cvrptw
