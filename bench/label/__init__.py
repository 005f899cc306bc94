"""`label`: labels for a user's own chats, from extractors and from people."""
