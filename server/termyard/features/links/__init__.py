"""What an agent may see and do: its links to other nodes, and the calls that need the user's consent."""
