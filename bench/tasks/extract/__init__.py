"""`extract`: find the customer's filters, at the end of a dialogue or after each of their turns."""
