"""What every feature builds on: modules, services and the broadcast to tabs."""
