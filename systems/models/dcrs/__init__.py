"""DCRS (Dao et al., SIGIR 2024). Equation numbers in this package are that paper's."""
