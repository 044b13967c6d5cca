"""The inbox, which lists the sessions that need the user, and passes the user's answers on to them."""
