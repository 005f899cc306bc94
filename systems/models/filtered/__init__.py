"""`filtered`: a recommender that puts the items which meet the extracted filters first."""
