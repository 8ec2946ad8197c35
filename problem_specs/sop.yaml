# The sequential ordering problem. TSPLIB's SOP files are read with this spec, as tours whose way
# back to node 0 costs nothing.
name: sop
base: atsp
description: >
  The tour begins at node 0. Wherever precedes[i][j] is 1, node i must be visited before node j.
attributes:
  precedes:
    meaning: 1 if the first node must be visited before the second, else 0.
    per: pair
checker: sop.py
generator: sop_generator.py
