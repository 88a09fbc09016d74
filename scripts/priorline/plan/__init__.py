"""What is to be done: the validated config, paths and each step's settings. Imports nothing heavy."""
