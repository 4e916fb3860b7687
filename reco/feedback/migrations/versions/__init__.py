"""One file per change of the tables. A released one is never edited."""
