"""Facts about the two endpoints, their hosts and their models, as plain data."""
