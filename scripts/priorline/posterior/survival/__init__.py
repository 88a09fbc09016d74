"""What a model of event times says: hazards, survival curves and medians."""
