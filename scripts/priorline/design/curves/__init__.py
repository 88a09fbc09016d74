"""What smooths and Gaussian processes are built from."""
