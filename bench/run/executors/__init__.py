"""Where runs are done: in this process, in several, or on Slurm."""
