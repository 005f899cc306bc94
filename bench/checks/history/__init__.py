"""`history`: a live system's scores, latency and cost over its runs, and what a check makes of each."""
