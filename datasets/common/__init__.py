"""Plumbing that every folder needs: errors, digests, atomic writes and the cache's place."""
