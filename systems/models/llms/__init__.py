"""An LLM as a recommender, a responder, or a reranker of another recommender's candidates."""
