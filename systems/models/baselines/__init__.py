"""The other baselines of DCRS's Tables 1 and 3."""
