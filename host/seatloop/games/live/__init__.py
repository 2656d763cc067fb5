"""A running game's packets: sockets, senders and the listener."""
