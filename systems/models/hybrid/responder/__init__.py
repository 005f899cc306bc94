"""`hybrid`'s responder, which borrows its replies from the training dialogues.

Two towers score every training reply for the dialogue (`towers`). The best that may be borrowed (`lending`) are then
compared with the likeliest of all. The answer is the one that shares the most words and word pairs with those
(`consensus`), with a bonus for its own score. A reply that the dialogue has already had is taken only if there is no
other. The settings start with `responder.`, and changing one does not train the recommender again.
"""
