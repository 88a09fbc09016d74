"""Models of several responses, and of responses with missing or noisy values."""
