"""Reading and writing instance and solution files."""
