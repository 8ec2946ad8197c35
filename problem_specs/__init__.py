"""The specs that ship with masksynth."""
