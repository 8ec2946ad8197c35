# One route on which each pickup precedes its delivery.
# `masksynth specs pdtsp` prints the rules and the mask arguments that the base brings.
name: pdtsp
base: pdtsp
