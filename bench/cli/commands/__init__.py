"""One module for each command. Each imports the harness only when it runs, so that `bench --help` is quick."""
