"""The few ways to score. Many models share each, and differ only in the arrays they compute."""
