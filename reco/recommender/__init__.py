"""The deployable: the only place where ids and indices meet."""
