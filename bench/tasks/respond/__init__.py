"""`respond`: write the recommender's next turn."""
