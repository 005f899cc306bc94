"""Latency, throughput, memory and cost of a trained system."""
