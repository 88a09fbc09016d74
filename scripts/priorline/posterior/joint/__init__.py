"""What a model of several responses, or of imputed values, needs after sampling."""
