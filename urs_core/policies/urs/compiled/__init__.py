"""URS's decoding step as one compiled function, for a CPU.

In torch a step is some 200 small operations, each with its own trip through memory. This is the
same arithmetic as `decoder.py` and `neighbourhood.py`, which serve CUDA and gradients. A change to
either needs the same change here, and a test compares the two.
"""
