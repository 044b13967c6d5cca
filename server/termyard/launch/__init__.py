"""From an agent's definition to a plan that can be exec'd. Knows nothing of the web."""
