"""All that is known about the files of earlier releases. crsbench 0.1 wrote format 1, and 0.2 wrote format 2."""
