# Open routes with capacity and time windows.
# `masksynth specs ocvrptw` prints the rules and the mask arguments that the base brings.
name: ocvrptw
base: ocvrptw
