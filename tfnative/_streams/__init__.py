"""libprotobuf's streams, and the message methods that take them."""
