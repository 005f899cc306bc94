"""`extract`: find the customer's final filters in a whole dialogue."""
