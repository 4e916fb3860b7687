"""From a model's ranking to the list that a page shows: sources, rules and exploration."""
