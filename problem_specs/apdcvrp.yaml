# Asymmetric pickup and delivery with vehicle capacity.
# `masksynth specs apdcvrp` prints the rules and the mask arguments that the base brings.
name: apdcvrp
base: apdcvrp
