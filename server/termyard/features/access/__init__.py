"""Authentication: the access token, signed-in browsers, and their sockets."""
