# Prize-collecting travelling salesman.
# `masksynth specs pctsp` prints the rules and the mask arguments that the base brings.
name: pctsp
base: pctsp
