"""A report takes two steps: a module of `kinds` builds the tables of `model`, and one of `writers` formats them."""
