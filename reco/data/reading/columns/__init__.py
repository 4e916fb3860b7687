"""What the cells of one column mean: ids, numbers, times, lists and attributes."""
