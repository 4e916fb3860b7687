"""Events and attributes: reading them, coding them as arrays and splitting them."""
