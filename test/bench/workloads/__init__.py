"""The workloads, a module for each kind."""
