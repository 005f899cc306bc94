"""Simulated customers, for the task `converse`."""

from .base import Simulator, Talk

__all__ = ["Simulator", "Talk"]
