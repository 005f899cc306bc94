"""`bench chat` and `bench serve`: saved systems answer people and programs."""
