"""Makes this server a hub, which reaches other machines' servers through OpenSSH and shows them as one."""
