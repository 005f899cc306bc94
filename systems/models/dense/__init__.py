"""`dense`: a recommender that compares sentence embeddings, and needs no training."""
