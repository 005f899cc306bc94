"""`hybrid`: a recommender of bags of words, counts and item embeddings, and a responder that retrieves."""
