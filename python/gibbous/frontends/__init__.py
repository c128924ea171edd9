"""The entry points that turn a user's data and arguments into a model, and fit it."""
