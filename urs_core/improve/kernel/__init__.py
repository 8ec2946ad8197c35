"""The part of the search that numba compiles. It allocates nothing and holds no Python object."""
