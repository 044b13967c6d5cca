"""What every feature builds on: modules, the dispatcher, permissions, events and the service container."""
