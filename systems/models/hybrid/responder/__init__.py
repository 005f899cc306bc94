"""`hybrid`'s responder, which borrows its replies from the training dialogues."""
