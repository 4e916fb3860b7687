"""How good a model is, how sure that is, and whether it should replace the champion."""
