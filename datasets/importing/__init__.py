"""Makes a dataset's folder from the exports of a shop's chats."""
