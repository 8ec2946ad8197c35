# Capacitated vehicle routing with backhauls in any order.
# `masksynth specs cvrpb` prints the rules and the mask arguments that the base brings.
name: cvrpb
base: cvrpb
