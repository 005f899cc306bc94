"""`extract`: find the customer's final filters in a dialogue."""
