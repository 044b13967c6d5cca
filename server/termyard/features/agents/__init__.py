"""Lists the agents that can be launched on this machine, with their models."""
