"""From stored runs to scores, tables of comparable scores, and tests between their rows."""
