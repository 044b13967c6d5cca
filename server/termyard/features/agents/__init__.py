"""What can be launched on this machine: agents, their accounts, presets, and the config file behind them."""
