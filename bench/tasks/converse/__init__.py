"""`converse`: find what a simulated customer wants, in up to a few rounds of talk."""
