"""`hybrid`: a recommender of bags of words, counts and item embeddings, and a responder that retrieves.

No language model reads the dialogue. An item's score has three parts:

- Vectors (`model`). An item's is the sum of vectors for its id, attributes, title words and embedding. The user's comes
  from the context's words and mentioned items, weighted by recency.
- Counts, each with a learned gate (`signals`): the items of similar training dialogues and turns, terms shared by the
  dialogue and the item's description, likeness in embedding to the mentioned items, and recent popularity.
- Repeats. A small head scores saying each mentioned item again, from its age, the next speaker and the words around it.

Several such models train side by side, and their log-probabilities are averaged (`ensemble`).
"""
